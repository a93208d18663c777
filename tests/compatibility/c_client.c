/* A C program written against release 0.4. This file is frozen. */
#include <gpuprof/gpuprof.h>

#include <stddef.h>
#include <string.h>

#include "check.h"

/* gpuprof_options as it lies in a program that was compiled with release 0.4's header. */
typedef struct old_options {
  uint64_t size;
  const char* backends;
  int64_t stop_timeout_ms;
  uint64_t buffer_bytes;
  uint64_t memory_bytes;
  uint64_t opencl_tracked_only;
  const char* stream_to;
  int64_t keep_last_ms;
  uint64_t summary_only;
  int64_t detach_after_ms;
  uint64_t no_nvtx;
  uint64_t no_unified_memory;
  const char* metrics;
  const char* metric_kernels;
  const char* sampled_metrics;
  uint64_t metric_launches;
  uint64_t single_pass;
  uint64_t sample_interval_us;
} old_options;

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types */
#define FIELD(name)                                                                        \
  _Static_assert(offsetof(gpuprof_options, name) == offsetof(old_options, name) &&         \
                     __builtin_types_compatible_p(__typeof__(((gpuprof_options*)0)->name), \
                                                  __typeof__(((old_options*)0)->name)),    \
                 #name)
#define FUNCTION(result, name, ...) \
  _Static_assert(__builtin_types_compatible_p(__typeof__(&name), result (*)(__VA_ARGS__)), #name)
/* NOLINTEND(bugprone-macro-parentheses) */

FIELD(size);
FIELD(backends);
FIELD(stop_timeout_ms);
FIELD(buffer_bytes);
FIELD(memory_bytes);
FIELD(opencl_tracked_only);
FIELD(stream_to);
FIELD(keep_last_ms);
FIELD(summary_only);
FIELD(detach_after_ms);
FIELD(no_nvtx);
FIELD(no_unified_memory);
FIELD(metrics);
FIELD(metric_kernels);
FIELD(sampled_metrics);
FIELD(metric_launches);
FIELD(single_pass);
FIELD(sample_interval_us);

_Static_assert(GPUPROF_OK == 0, "gpuprof_status");
_Static_assert(GPUPROF_DEGRADED == 1, "gpuprof_status");
_Static_assert(GPUPROF_ALREADY_STARTED == 2, "gpuprof_status");
_Static_assert(GPUPROF_FAILED == 3, "gpuprof_status");

FUNCTION(const char*, gpuprof_version, void);
FUNCTION(const char*, gpuprof_last_error, void);
FUNCTION(gpuprof_status, gpuprof_prepare, const gpuprof_options*);
FUNCTION(gpuprof_status, gpuprof_profile_start, const gpuprof_options*);
FUNCTION(gpuprof_profile*, gpuprof_profile_stop, void);
FUNCTION(gpuprof_profile*, gpuprof_snapshot, int64_t);
FUNCTION(gpuprof_status, gpuprof_detach, void);
FUNCTION(gpuprof_status, gpuprof_always_on_start, double, int64_t, const gpuprof_options*);
FUNCTION(void, gpuprof_quiet_point, void);
FUNCTION(gpuprof_profile*, gpuprof_always_on_snapshot, void);
FUNCTION(gpuprof_profile*, gpuprof_always_on_stop, void);
FUNCTION(uint64_t, gpuprof_scope_begin, const char*);
FUNCTION(void, gpuprof_scope_end, uint64_t);
FUNCTION(gpuprof_status, gpuprof_work, double, double, const char*);
FUNCTION(uint64_t, gpuprof_range_begin, const char*);
FUNCTION(void, gpuprof_range_end, uint64_t);
FUNCTION(uint64_t, gpuprof_current_scope, void);
FUNCTION(uint64_t, gpuprof_range_join, uint64_t);
FUNCTION(void, gpuprof_set_thread_name, const char*);
FUNCTION(void, gpuprof_track, void*, const char*);
FUNCTION(gpuprof_profile*, gpuprof_profile_load, const char*);
FUNCTION(gpuprof_profile*, gpuprof_profile_load_totals, const char*);
FUNCTION(gpuprof_status, gpuprof_profile_save, const gpuprof_profile*, const char*);
FUNCTION(gpuprof_status, gpuprof_profile_export, const gpuprof_profile*, const char*, const char*);
FUNCTION(gpuprof_status, gpuprof_profile_add, gpuprof_profile*, const gpuprof_profile*);
FUNCTION(char*, gpuprof_profile_report, const gpuprof_profile*, const char*, const char*);
FUNCTION(void, gpuprof_profile_free, gpuprof_profile*);
FUNCTION(void, gpuprof_string_free, char*);

/* The struct with other data right behind it, which a later release must not take for fields. */
static const gpuprof_options* as_passed(old_options options) {
  static union {
    old_options known;
    unsigned char bytes[4096];
  } memory;
  memset(&memory, 0xff, sizeof memory);
  memory.known = options;
  memory.known.size = sizeof options;
  if (options.backends == NULL) memory.known.backends = "none";
  return (const void*)&memory;
}

static int report_has(const gpuprof_profile* profile, const char* view, const char* format,
                      const char* text) {
  char* report = gpuprof_profile_report(profile, view, format);
  const int found = report != NULL && strstr(report, text) != NULL;
  gpuprof_string_free(report);
  return found;
}

/* Frees the profile. */
static int json_has(gpuprof_profile* profile, const char* view, const char* text) {
  const int found = report_has(profile, view, "json", text);
  gpuprof_profile_free(profile);
  return found;
}

static int file_has(const char* path, const char* text) {
  static char start[1 << 16];
  FILE* file = fopen(path, "r");
  if (file == NULL) return 0;
  start[fread(start, 1, sizeof start - 1, file)] = 0;
  fclose(file);
  return strstr(start, text) != NULL;
}

/* NULL if the options are refused. */
static gpuprof_profile* one_scope(old_options options) {
  if (gpuprof_profile_start(as_passed(options)) != GPUPROF_OK) return NULL;
  gpuprof_scope_end(gpuprof_scope_begin("only"));
  return gpuprof_profile_stop();
}

static void options_are_read(void) {
  CHECK(json_has(one_scope((old_options){0}), NULL, "\"only\""));
  CHECK(gpuprof_prepare(as_passed((old_options){.backends = "none,metal"})) == GPUPROF_DEGRADED);
  CHECK(strstr(gpuprof_last_error(), "metal") != NULL);
  CHECK(one_scope((old_options){.buffer_bytes = 1}) == NULL);
  CHECK(one_scope((old_options){.keep_last_ms = -1}) == NULL);
  CHECK(one_scope((old_options){.sample_interval_us = 9}) == NULL);
  CHECK(one_scope((old_options){.metrics = "ipc", .sampled_metrics = "activity"}) == NULL);
  CHECK(json_has(one_scope((old_options){.metrics = "ipc"}), "counters", "counters_unavailable"));
  CHECK(json_has(one_scope((old_options){.summary_only = 1}), "api-trace", "summary_only"));
  remove("c_client_streamed.gpuprof");
  gpuprof_profile_free(one_scope((old_options){.stream_to = "c_client_streamed.gpuprof"}));
  CHECK(json_has(gpuprof_profile_load_totals("c_client_streamed.gpuprof"), "scopes", "\"only\""));
}

static void windows_record_scopes_and_ranges(void) {
  const gpuprof_options options = {sizeof options, "none"};
  CHECK(gpuprof_scope_begin("outside") == 0);
  CHECK(gpuprof_profile_start(&options) == GPUPROF_OK);
  CHECK(gpuprof_profile_start(NULL) == GPUPROF_ALREADY_STARTED);
  gpuprof_set_thread_name("C client");
  const uint64_t outer = gpuprof_scope_begin("outer");
  CHECK(gpuprof_current_scope() != 0);
  CHECK(gpuprof_work(2, 12, NULL) == GPUPROF_OK && gpuprof_work(2, 12, "real") == GPUPROF_FAILED);
  const uint64_t range = gpuprof_range_begin("range");
  gpuprof_scope_end(outer);
  const uint64_t joined = gpuprof_range_join(range);
  gpuprof_scope_end(gpuprof_scope_begin("inner"));
  gpuprof_scope_end(joined);
  gpuprof_range_end(range);
  gpuprof_track(NULL, NULL);
  CHECK(json_has(gpuprof_snapshot(0), NULL, "\"inner\""));
  gpuprof_profile* profile = gpuprof_profile_stop();
  CHECK(gpuprof_detach() == GPUPROF_OK);

  CHECK(report_has(profile, NULL, NULL, "inner") && report_has(profile, "scopes", "csv", "range"));
  CHECK(gpuprof_profile_export(profile, "c_client.out", "chrome") == GPUPROF_OK);
  CHECK(file_has("c_client.out", "C client"));
  CHECK(gpuprof_profile_export(profile, "c_client.out", NULL) == GPUPROF_OK);
  CHECK(file_has("c_client.out", "<html"));
  CHECK(gpuprof_profile_save(profile, "c_client.gpuprof") == GPUPROF_OK);
  gpuprof_profile* twice = gpuprof_profile_load("c_client.gpuprof");
  CHECK(gpuprof_profile_add(twice, profile) == GPUPROF_OK);
  CHECK(json_has(twice, "summary", "[\"outer\", \"range\", \"inner\"], \"calls\": 2"));
  CHECK(gpuprof_profile_report(profile, "no such view", NULL) == NULL);
  gpuprof_profile_free(profile);
}

static void always_on_mode_counts_steps(void) {
  CHECK(gpuprof_always_on_start(0.25, 1, as_passed((old_options){0})) == GPUPROF_OK);
  for (int point = 0; point < 4; ++point) gpuprof_quiet_point();
  CHECK(json_has(gpuprof_always_on_snapshot(), "estimate", "\"budget\": 0.25"));
  CHECK(json_has(gpuprof_always_on_stop(), "estimate", "\"steps\": 3"));
}

int main(void) {
  char version[32];
  snprintf(version, sizeof version, "%d.%d.%d", GPUPROF_VERSION_MAJOR, GPUPROF_VERSION_MINOR,
           GPUPROF_VERSION_PATCH);
  CHECK(strcmp(gpuprof_version(), version) == 0);
  options_are_read();
  windows_record_scopes_and_ranges();
  always_on_mode_counts_steps();
  return failures != 0;
}
