/* The C API, compiled as C and linked with the shared library. */
#include <gpuprof/gpuprof.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int failures = 0;

static void check(int holds, const char* what) {
  if (!holds) fprintf(stderr, "failed: %s (last error: %s)\n", what, gpuprof_last_error());
  failures += !holds;
}
#define CHECK(condition) check((condition), #condition)

static int report_has(const gpuprof_profile* profile, const char* view, const char* format,
                      const char* text) {
  char* report = gpuprof_profile_report(profile, view, format);
  const int found = report != NULL && strstr(report, text) != NULL;
  gpuprof_string_free(report);
  return found;
}

static int error_has(const char* text) {
  return strstr(gpuprof_last_error(), text) != NULL;
}

static void check_long_runs(const char* path) {
  gpuprof_options options = {
      .size = sizeof options, .backends = "none", .stream_to = path, .summary_only = 1};
  CHECK(gpuprof_profile_start(&options) == GPUPROF_OK);
  gpuprof_scope_end(gpuprof_scope_begin("streamed"));
  gpuprof_profile* early = gpuprof_snapshot(0);
  CHECK(gpuprof_detach() == GPUPROF_ALREADY_STARTED);
  gpuprof_profile_free(gpuprof_profile_stop());
  CHECK(gpuprof_detach() == GPUPROF_OK);
  gpuprof_profile* totals = gpuprof_profile_load_totals(path);
  CHECK(report_has(early, "api-trace", NULL, "summary_only"));
  CHECK(report_has(totals, "scopes", NULL, "streamed"));
  gpuprof_profile_free(early);
  gpuprof_profile_free(totals);

  /* A caller with release 0.1's struct has none of the later fields. */
  options.size = 48;
  options.stream_to = "/nonexistent/file";
  CHECK(gpuprof_profile_start(&options) == GPUPROF_OK);
  gpuprof_profile_free(gpuprof_profile_stop());
}

static void check_counters(void) {
  gpuprof_options options = {.size = sizeof options, .backends = "none", .metrics = "ipc, memory"};
  CHECK(gpuprof_profile_start(&options) == GPUPROF_OK);
  const uint64_t scope = gpuprof_scope_begin("declares");
  CHECK(gpuprof_work(2, 12, "fp64") == GPUPROF_OK);
  CHECK(gpuprof_work(2, 12, "double") == GPUPROF_FAILED && error_has("fp64"));
  gpuprof_scope_end(scope);
  gpuprof_profile* profile = gpuprof_profile_stop();
  CHECK(report_has(profile, "roofline", NULL, "1 pass, through declares, is left out"));
  CHECK(report_has(profile, "counters", "json", "counters_unavailable"));
  gpuprof_profile_free(profile);
  options.sampled_metrics = "activity";
  CHECK(gpuprof_profile_start(&options) == GPUPROF_FAILED && error_has("one at a time"));
}

static void check_always_on(void) {
  const gpuprof_options options = {.size = sizeof options, .backends = "none"};
  CHECK(gpuprof_always_on_start(2, 0, &options) == GPUPROF_FAILED && error_has("budget"));
  CHECK(gpuprof_always_on_start(0, 0, &options) == GPUPROF_OK);
  for (int point = 0; point < 3; ++point) gpuprof_quiet_point();
  gpuprof_profile_free(gpuprof_always_on_snapshot());
  gpuprof_profile* profile = gpuprof_always_on_stop();
  CHECK(report_has(profile, "estimate", "json", "\"steps\": 2"));
  CHECK(report_has(profile, "estimate", NULL, "budget of 1.00%"));
  gpuprof_profile_free(profile);
}

int main(void) {
  const char* path = "c_api_test.gpuprof";
  gpuprof_options options = {0};
  CHECK(gpuprof_profile_start(&options) == GPUPROF_FAILED && error_has("sizeof"));
  options.size = sizeof options;
  options.backends = "none, metal";
  CHECK(gpuprof_prepare(&options) == GPUPROF_DEGRADED && error_has("\"metal\""));
  options.backends = "none";

  CHECK(gpuprof_scope_begin("outside") == 0);
  CHECK(gpuprof_profile_start(&options) == GPUPROF_OK);
  CHECK(gpuprof_profile_start(NULL) == GPUPROF_ALREADY_STARTED);
  gpuprof_set_thread_name("C");
  const uint64_t outer = gpuprof_scope_begin("outer");
  CHECK(gpuprof_current_scope() != 0);
  const uint64_t range = gpuprof_range_begin("range");
  gpuprof_scope_end(outer);
  const uint64_t joined = gpuprof_range_join(range);
  gpuprof_scope_end(gpuprof_scope_begin("inner"));
  gpuprof_scope_end(joined);
  gpuprof_range_end(range);
  gpuprof_profile* profile = gpuprof_profile_stop();

  CHECK(gpuprof_profile_save(profile, path) == GPUPROF_OK);
  gpuprof_profile* loaded = gpuprof_profile_load(path);
  CHECK(gpuprof_profile_add(loaded, profile) == GPUPROF_OK);
  CHECK(report_has(loaded, NULL, "json",
                   "\"path\": [\"outer\", \"range\", \"inner\"], \"calls\": 2"));
  CHECK(report_has(loaded, "scopes", NULL, "    inner"));
  CHECK(report_has(loaded, "gpu-trace", "csv", "\"Start\""));
  CHECK(report_has(loaded, "api-trace", "table", "No API calls"));

  CHECK(gpuprof_profile_report(loaded, "flame", NULL) == NULL && error_has("gpu-trace"));
  CHECK(gpuprof_profile_report(NULL, NULL, NULL) == NULL && error_has("NULL"));
  CHECK(gpuprof_profile_load("no such file") == NULL && error_has("no such file"));
  CHECK(gpuprof_profile_save(profile, NULL) == GPUPROF_FAILED);
  CHECK(gpuprof_profile_export(profile, path, "ctf") == GPUPROF_FAILED && error_has("chrome"));
  CHECK(gpuprof_profile_export(profile, path, NULL) == GPUPROF_OK);
  CHECK(gpuprof_profile_load(path) == NULL);
  CHECK(atoi(gpuprof_version()) == GPUPROF_VERSION_MAJOR);
  gpuprof_profile_free(profile);
  gpuprof_profile_free(loaded);
  gpuprof_profile_free(NULL);
  check_counters();
  check_always_on();
  check_long_runs(path);
  remove(path);
  return failures != 0;
}
