/* The C API's tables, tasks, benchmarks and comparisons, on work of an external device. */
#include <gpuprof/expect.h>
#include <gpuprof/external.h>
#include <gpuprof/io.h>
#include <gpuprof/measure.h>

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static int failures = 0;

static void check(int holds, const char* what) {
  if (!holds) fprintf(stderr, "failed: %s (last error: %s)\n", what, gpuprof_last_error());
  failures += !holds;
}
#define CHECK(condition) check((condition) != 0, #condition)

static int error_has(const char* text) {
  return strstr(gpuprof_last_error(), text) != NULL;
}

static gpuprof_external_device* device;
static gpuprof_settings* settings;

static uint64_t now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

static void run(gpuprof_external_work work, uint64_t duration_ns) {
  gpuprof_external_span* span = NULL;
  work.size = sizeof work;
  CHECK(gpuprof_external_submit(device, &work, &span) == GPUPROF_OK);
  const uint64_t start = now_ns();
  while (now_ns() < start + duration_ns) continue;
  gpuprof_external_span_finish(span, start, start + duration_ns);
}

static void launch(uint64_t duration_ns) {
  run((gpuprof_external_work){.name = "add", .grid = {4, 2}, .block = {64}}, duration_ns);
}

static void copy(void) {
  run((gpuprof_external_work){.kind = "copy_htod", .bytes = 100}, 500);
}

/* -1 if it is not known. */
static int64_t integer_at(const gpuprof_table* table, const char* name, uint64_t row) {
  const gpuprof_column* column = gpuprof_table_find(table, name);
  if (column == NULL || column->type != GPUPROF_COLUMN_INT64) return -2;
  return column->known == NULL || column->known[row] ? ((const int64_t*)column->values)[row] : -1;
}

/* Each item of a list ends in a slash. */
static int text_is(const gpuprof_table* table, const char* name, uint64_t row, const char* text) {
  const gpuprof_column* column = gpuprof_table_find(table, name);
  if (column == NULL || column->type < GPUPROF_COLUMN_TEXT) return 0;
  const int32_t code = ((const int32_t*)column->values)[row];
  if (code < 0) return text == NULL;
  const int64_t* offsets = column->text_offsets + code;
  if (text == NULL || (size_t)(offsets[1] - offsets[0]) != strlen(text)) return 0;
  for (const char* byte = column->text_bytes + offsets[0]; *text != 0; ++byte, ++text) {
    if (*text != (*byte != 0 ? *byte : '/')) return 0;
  }
  return 1;
}

/* These two free the result. */
static int64_t integer_value(gpuprof_result* result, const char* name) {
  gpuprof_table* values = gpuprof_result_table(result, "values");
  gpuprof_result_free(result);
  const int64_t value = integer_at(values, name, 0);
  gpuprof_table_free(values);
  return value;
}

static int text_value_is(gpuprof_result* result, const char* name, const char* text) {
  gpuprof_table* values = gpuprof_result_table(result, "values");
  gpuprof_result_free(result);
  const int is_equal = text_is(values, name, 0, text);
  gpuprof_table_free(values);
  return is_equal;
}

static gpuprof_profile* profile_of_steps(int launches) {
  CHECK(gpuprof_profile_start_with(settings) == GPUPROF_OK && gpuprof_profiling());
  const uint64_t step = gpuprof_scope_begin("step");
  copy();
  const uint64_t solve = gpuprof_scope_begin("solve");
  for (int done = 0; done < launches; ++done) launch(100000);
  gpuprof_scope_end(solve);
  gpuprof_scope_end(step);
  copy();
  return gpuprof_profile_stop();
}

static void check_events(const gpuprof_profile* profile) {
  gpuprof_table* table = gpuprof_profile_events(profile, "activities");
  CHECK(gpuprof_table_rows(table) == 5);
  CHECK(text_is(table, "kind", 0, "copy_htod") && text_is(table, "name", 1, "add"));
  CHECK(text_is(table, "scope", 3, "step/solve/") && text_is(table, "scope", 4, ""));
  CHECK(integer_at(table, "duration_ns", 1) == 100000);
  CHECK(integer_at(table, "bytes", 0) == 100 && integer_at(table, "bytes", 4) == 100);
  CHECK(integer_at(table, "grid_y", 0) == -1 && integer_at(table, "grid_y", 3) == 2);
  CHECK(integer_at(table, "grid_y", 4) == -1 && integer_at(table, "block_z", 1) == 1);
  CHECK(integer_at(table, "registers", 2) == -1 && text_is(table, "captured_in", 2, NULL));
  CHECK(gpuprof_table_find(table, "start_ns")->known == NULL);
  CHECK(gpuprof_table_find(table, "colour") == NULL && error_has("colour"));
  gpuprof_table_free(table);

  table = gpuprof_profile_events(profile, "scope_calls");
  CHECK(gpuprof_table_rows(table) == 2 && text_is(table, "name", 1, "solve"));
  gpuprof_table_free(table);
  table = gpuprof_profile_events(profile, "api_calls");
  CHECK(gpuprof_table_rows(table) == 5 && text_is(table, "scope", 0, "step/"));
  gpuprof_table_free(table);
  CHECK(gpuprof_profile_events(profile, "kernels") == NULL && error_has("activities"));
}

static void check_views(const gpuprof_profile* profile) {
  for (uint64_t view = 0; gpuprof_view_name(view) != NULL; ++view) {
    gpuprof_result* result = gpuprof_profile_view(profile, gpuprof_view_name(view), NULL);
    char* json = gpuprof_result_text(result, "json");
    uint64_t index = 0;
    for (const char* name; (name = gpuprof_result_table_name(result, index)) != NULL; ++index) {
      gpuprof_table* table = gpuprof_result_table(result, name);
      CHECK(table != NULL && (strcmp(name, "values") == 0 || strstr(json, name) != NULL));
      gpuprof_table_free(table);
    }
    check(index >= 3, gpuprof_view_name(view));
    gpuprof_string_free(json);
    gpuprof_result_free(result);
  }

  gpuprof_result* summary = gpuprof_profile_view(profile, "summary", NULL);
  gpuprof_table* rows = gpuprof_result_table(summary, "gpu_activities");
  CHECK(text_is(rows, "name", 0, "add") && integer_at(rows, "total_ns", 0) == 300000);
  CHECK(gpuprof_result_table(summary, "steps") == NULL && error_has("gpu_activities"));
  CHECK(gpuprof_result_text(summary, "markdown") == NULL && error_has("csv"));
  gpuprof_table_free(rows);
  gpuprof_result_free(summary);

  const char* path[] = {"step", "solve"};
  CHECK(integer_value(gpuprof_profile_scope(profile, "step"), "operations") == 4);
  CHECK(integer_value(gpuprof_profile_scope_path(profile, path, 2), "kernels") == 3);
  CHECK(integer_value(gpuprof_profile_scope_path(profile, NULL, 0), "copies") == 1);
  CHECK(gpuprof_profile_scope(profile, "absent") == NULL && error_has("absent"));
  CHECK(integer_value(gpuprof_profile_overview(profile), "kept") == 12);

  int64_t window_ns = 0;
  int64_t predicted_ns = 0;
  gpuprof_settings_set(settings, "what_if", "step=2");
  CHECK(gpuprof_profile_what_if(profile, settings, &window_ns, &predicted_ns) == GPUPROF_OK);
  CHECK(predicted_ns > 0 && predicted_ns < window_ns);
  gpuprof_settings_set(settings, "what_if", NULL);
}

static void check_predicates(const gpuprof_profile* profile) {
  gpuprof_result* scope = gpuprof_profile_scope(profile, "solve");
  gpuprof_predicate* three = gpuprof_expect_count("launches", 3, 3, "add");
  gpuprof_predicate* grid = gpuprof_expect_size("has_grid", 4, 3, 1, NULL);
  gpuprof_predicate* both = gpuprof_expect_combine("and", three, grid);
  CHECK(text_value_is(gpuprof_predicate_check(three, scope), "truth", "holds"));
  CHECK(text_value_is(gpuprof_predicate_check(both, scope), "truth", "fails"));
  CHECK(gpuprof_expect_count("allocates", 0, 0, "add") == NULL && error_has("launches"));
  gpuprof_predicate_free(three);
  gpuprof_predicate_free(grid);
  gpuprof_predicate_free(both);
  gpuprof_result_free(scope);
}

static void check_diff_and_files(const gpuprof_profile* base) {
  gpuprof_profile* more = profile_of_steps(4);
  const gpuprof_profile* current = more;
  gpuprof_settings_set(settings, "fail_over", "off");
  gpuprof_settings_set(settings, "fail_on", "launches");
  CHECK(text_value_is(gpuprof_diff_profiles(&base, 1, &base, 1, settings), "gate", "passed"));
  CHECK(text_value_is(gpuprof_diff_profiles(&base, 1, &current, 1, settings), "gate", "failed"));

  const char* first = "c_results_base.gpuprof";
  const char* second = "c_results_new.gpuprof";
  CHECK(gpuprof_profile_save(base, first) == GPUPROF_OK);
  gpuprof_profile* with_symbols = gpuprof_io_with_symbols(more);
  CHECK(gpuprof_profile_save(with_symbols, second) == GPUPROF_OK);
  CHECK(integer_value(gpuprof_diff_files(first, second, settings), "exit_status") == 1);
  CHECK(integer_value(gpuprof_io_diff_files(second, first, settings), "exit_status") == 0);

  gpuprof_profile* totals = gpuprof_profile_load_totals(first);
  CHECK(gpuprof_profile_events(totals, "activities") == NULL && error_has("totals"));
  char* notes = gpuprof_io_export_with_notes(base, first, "svg", NULL);
  CHECK(notes != NULL && strstr(notes, "roofline is empty") != NULL);
  CHECK(strcmp(gpuprof_export_format_name(0), "html") == 0 && !gpuprof_export_format_name(99));
  gpuprof_string_free(notes);
  remove(first);
  remove(second);
  gpuprof_profile_free(totals);
  gpuprof_profile_free(with_symbols);
  gpuprof_profile_free(more);
}

static int launch_for(void* duration_ns) {
  launch(*(const uint64_t*)duration_ns);
  return 0;
}

static int fail(void* unused) {
  (void)unused;
  return 7;
}

static void check_benchmarks(void) {
  uint64_t durations[] = {10000, 20000};
  gpuprof_settings_set(settings, "fail_over", NULL);
  CHECK(gpuprof_settings_set(settings, "max_samples", "30") == GPUPROF_OK);
  CHECK(gpuprof_settings_set(settings, "flops", "1e4") == GPUPROF_OK);
  CHECK(gpuprof_settings_set(settings, "items", "-1") == GPUPROF_FAILED && error_has("items"));
  gpuprof_result* fast = gpuprof_benchmark("fast", launch_for, NULL, &durations[0], settings);
  gpuprof_result* slow = gpuprof_benchmark("slow", launch_for, NULL, &durations[1], settings);
  const gpuprof_result* sides[] = {fast, slow};
  CHECK(text_value_is(gpuprof_diff_benchmarks(sides, 1, sides + 1, 1, settings), "gate", "failed"));

  gpuprof_result* both = gpuprof_benchmark_combine(sides, 2);
  gpuprof_table* values = gpuprof_result_table(both, "values");
  CHECK(text_is(values, "status", 0, "ok") && text_is(values, "name", 1, "slow"));
  CHECK(((const double*)gpuprof_table_find(values, "device_median_ns")->values)[1] == 20000);
  CHECK(((const double*)gpuprof_table_find(values, "flops_per_second")->values)[0] == 1e9);
  CHECK(
      text_value_is(gpuprof_benchmark("x", launch_for, fail, durations, NULL), "status", "threw"));
  gpuprof_table_free(values);
  gpuprof_result_free(both);
  gpuprof_result_free(fast);
  gpuprof_result_free(slow);
}

/* A scheduler in miniature: each turn of a task runs on a new thread, or on the main one. */
static _Thread_local const void* running_task;

static const void* current_task(void) {
  return running_task;
}

static void* take_turn(void* task) {
  running_task = task;
  const uint64_t inner = gpuprof_scope_begin("turn");
  copy();
  gpuprof_scope_end(inner);
  launch(500);
  running_task = NULL;
  return NULL;
}

static void check_tasks(void) {
  char tasks[3];
  const char* names[] = {"first", "second"};
  uint64_t scopes[3];
  gpuprof_set_current_task_function(current_task);
  CHECK(gpuprof_task_scope_begin(tasks, "outside a window", 0) == 0);
  CHECK(gpuprof_profile_start_with(settings) == GPUPROF_OK);
  const uint64_t outer = gpuprof_scope_begin("scheduler");
  for (int task = 0; task < 2; ++task) {
    running_task = &tasks[task];
    scopes[task] = gpuprof_task_scope_begin(running_task, names[task], 0);
  }
  for (int turn = 0; turn < 20; ++turn) {
    pthread_t thread;
    if (turn % 3 != 0) {
      take_turn(&tasks[turn % 2]);
    } else if (pthread_create(&thread, NULL, take_turn, &tasks[turn % 2]) == 0) {
      pthread_join(thread, NULL);
    }
    if (turn % 5 == 0) copy();
  }
  scopes[2] = gpuprof_task_scope_begin(&tasks[2], "child", scopes[1]);
  take_turn(&tasks[2]);
  gpuprof_scope_end(outer);
  copy();
  for (int task = 0; task < 3; ++task) gpuprof_task_scope_end(&tasks[task], scopes[task]);
  take_turn(&tasks[0]);
  gpuprof_profile* profile = gpuprof_profile_stop();

  const char* first[] = {"scheduler", "first", "turn"};
  const char* second[] = {"scheduler", "second", "turn"};
  const char* child[] = {"scheduler", "second", "child"};
  CHECK(integer_value(gpuprof_profile_scope_path(profile, first, 3), "copies") == 10);
  CHECK(integer_value(gpuprof_profile_scope_path(profile, second, 3), "copies") == 10);
  CHECK(integer_value(gpuprof_profile_scope_path(profile, first, 2), "operations") == 20);
  CHECK(integer_value(gpuprof_profile_scope_path(profile, first, 2), "calls") == 1);
  CHECK(integer_value(gpuprof_profile_scope_path(profile, child, 3), "operations") == 2);
  CHECK(integer_value(gpuprof_profile_scope(profile, "scheduler"), "copies") == 25);
  CHECK(integer_value(gpuprof_profile_scope_path(profile, NULL, 0), "operations") == 2);
  gpuprof_result* overview = gpuprof_profile_overview(profile);
  gpuprof_predicate* complete = gpuprof_expect_complete();
  CHECK(text_value_is(gpuprof_predicate_check(complete, overview), "truth", "holds"));
  gpuprof_predicate_free(complete);
  gpuprof_result_free(overview);
  gpuprof_profile_free(profile);
}

int main(void) {
  gpuprof_external_device_info info = {.name = "made up", .is_cpu = -1};
  CHECK(gpuprof_external_device_new(&info) == NULL && error_has("size"));
  info.size = sizeof info;
  device = gpuprof_external_device_new(&info);
  settings = gpuprof_settings_new();
  gpuprof_settings_set(settings, "backends", "external");

  gpuprof_table* options = gpuprof_settings_describe();
  CHECK(text_is(options, "key", 0, gpuprof_settings_key(0)));
  CHECK(text_is(options, "used_by", 0, "recording/benchmark/"));
  CHECK(gpuprof_settings_key(gpuprof_table_rows(options)) == NULL);
  gpuprof_table_free(options);

  gpuprof_profile* profile = profile_of_steps(3);
  check_events(profile);
  check_views(profile);
  check_predicates(profile);
  check_diff_and_files(profile);
  gpuprof_profile_free(profile);
  check_tasks();
  check_benchmarks();

  gpuprof_settings_set(settings, "device", "external:7");
  CHECK(gpuprof_peaks(settings) == NULL && error_has("no device to measure"));
  gpuprof_settings_free(settings);
  gpuprof_external_device_free(device);
  return failures != 0;
}
