/* gpuprof's C API, also for Julia and Python. Strings are NUL-terminated. Nothing here throws.
   This header records, saves and prints. docs/c-api.md lists the others. */
#ifndef GPUPROF_GPUPROF_H
#define GPUPROF_GPUPROF_H

#include <gpuprof/export.h>
#include <gpuprof/version.h>

/* NOLINTBEGIN(modernize-*): this header is C */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct gpuprof_profile gpuprof_profile;

typedef enum gpuprof_status {
  GPUPROF_OK = 0,
  GPUPROF_DEGRADED = 1,        /* recording, but without a backend that is needed */
  GPUPROF_ALREADY_STARTED = 2, /* the window that was open goes on */
  GPUPROF_FAILED = 3
} gpuprof_status;

/* Zero in any field but `size` means its default. gpuprof::Options explains them. */
typedef struct gpuprof_options {
  uint64_t size;           /* sizeof(gpuprof_options), so that fields can be added */
  const char* backends;    /* separated by commas */
  int64_t stop_timeout_ms; /* negative: do not wait */
  uint64_t buffer_bytes;
  uint64_t memory_bytes;
  uint64_t opencl_tracked_only;
  const char* stream_to;
  int64_t keep_last_ms;
  uint64_t summary_only;
  int64_t detach_after_ms; /* negative: never detach unasked */
  uint64_t no_nvtx;
  uint64_t no_unified_memory;
  const char* metrics; /* these three are lists, separated by commas */
  const char* metric_kernels;
  const char* sampled_metrics;
  uint64_t metric_launches;
  uint64_t single_pass;
  uint64_t sample_interval_us;
} gpuprof_options;

GPUPROF_API const char* gpuprof_version(void);

/* Why this thread's latest call returned NULL or a status other than GPUPROF_OK. */
GPUPROF_API const char* gpuprof_last_error(void);

/* As their C++ namesakes. `options` may be NULL. */
GPUPROF_API gpuprof_status gpuprof_prepare(const gpuprof_options* options);
GPUPROF_API gpuprof_status gpuprof_profile_start(const gpuprof_options* options);
GPUPROF_API gpuprof_profile* gpuprof_profile_stop(void);
GPUPROF_API gpuprof_profile* gpuprof_snapshot(int64_t wait_ms);
GPUPROF_API gpuprof_status gpuprof_detach(void);
GPUPROF_API int gpuprof_profiling(void);

/* As their C++ namesakes. A `budget` or `window_ms` of 0 means the default. */
GPUPROF_API gpuprof_status gpuprof_always_on_start(double budget, int64_t window_ms,
                                                   const gpuprof_options* options);
GPUPROF_API void gpuprof_quiet_point(void);
GPUPROF_API gpuprof_profile* gpuprof_always_on_snapshot(void);
GPUPROF_API gpuprof_profile* gpuprof_always_on_stop(void);

/* End a scope on the thread that began it; that also ends any scope still open inside it.
   A token of 0, which is what begin returns outside a window, is ignored. */
GPUPROF_API uint64_t gpuprof_scope_begin(const char* name);
GPUPROF_API void gpuprof_scope_end(uint64_t token);

/* As GPUPROF_WORK. `precision` is a name such as "fp64" or "tensor"; NULL means "fp32". */
GPUPROF_API gpuprof_status gpuprof_work(double flops, double bytes, const char* precision);

/* A range may end on any thread. */
GPUPROF_API uint64_t gpuprof_range_begin(const char* name);
GPUPROF_API void gpuprof_range_end(uint64_t range);

/* This thread's innermost scope, as a range that others can join. */
GPUPROF_API uint64_t gpuprof_current_scope(void);

/* This thread's work belongs to the range until gpuprof_scope_end is given the result. */
GPUPROF_API uint64_t gpuprof_range_join(uint64_t range);

/* Scopes of tasks, such as coroutines, which share threads and may move between them. `task` is any
   address that identifies one. The scope gets the work that is launched while its task runs, and it
   may end on any thread. It is nested in the current scope, but a task's outermost scope is nested
   in the range `parent` unless that is 0. The result is a range, or 0 outside a window. If `name`
   is NULL, no scope begins, and the task's work belongs to `parent` until the end. */
GPUPROF_API uint64_t gpuprof_task_scope_begin(const void* task, const char* name, uint64_t parent);
GPUPROF_API void gpuprof_task_scope_end(const void* task, uint64_t range);

/* Says how to find the task that a thread is running, as Julia's jl_get_current_task does. While a
   task has a scope, gpuprof calls it inside each API call that it records, on any thread. So it
   must not block or call a GPU's API, and must return NULL on a thread that runs no task. */
GPUPROF_API void gpuprof_set_current_task_function(const void* (*current_task)(void));

/* In CPython, each generator or coroutine is a task, and needs no such function. This gives the
   task of the frame that is `depth` calls out from the thread's innermost. NULL if there is none,
   or if gpuprof does not know this Python's frames. */
GPUPROF_API const void* gpuprof_python_task(uint64_t depth);

GPUPROF_API void gpuprof_set_thread_name(const char* name);

/* For bindings, when they are loaded: makes sure that OpenCL queues made from now on can be timed,
   under any loader. Unlike gpuprof_prepare, it starts no driver that the program has not. */
GPUPROF_API gpuprof_status gpuprof_hook_opencl(void);

/* Hands over a cl_event, as gpuprof::track does. `name` may be NULL. */
GPUPROF_API void gpuprof_track(void* event, const char* name);

GPUPROF_API gpuprof_profile* gpuprof_profile_load(const char* path);
GPUPROF_API gpuprof_profile* gpuprof_profile_load_totals(const char* path);
GPUPROF_API gpuprof_status gpuprof_profile_save(const gpuprof_profile* profile, const char* path);

/* `format` is "html", "chrome" or "svg"; NULL means "html". */
GPUPROF_API gpuprof_status gpuprof_profile_export(const gpuprof_profile* profile, const char* path,
                                                  const char* format);

/* Appends the windows of `other` to `total`. */
GPUPROF_API gpuprof_status gpuprof_profile_add(gpuprof_profile* total,
                                               const gpuprof_profile* other);

/* `view` and `format` are spelled as for `gpuprof report`; NULL means "summary" and "table".
   Pass the result to gpuprof_string_free. */
GPUPROF_API char* gpuprof_profile_report(const gpuprof_profile* profile, const char* view,
                                         const char* format);

/* Settings hold any option as text, and are the only way to give those that gpuprof_options lacks.
   docs/options.md lists the keys. A value is spelled as for the option's flag, such as "256M" for
   "buffer_bytes", and a switch is "on" or "off". Setting a list again adds to it, and NULL restores
   the default. A key or value that is refused leaves the settings as they were. */
typedef struct gpuprof_settings gpuprof_settings;
GPUPROF_API gpuprof_settings* gpuprof_settings_new(void);
GPUPROF_API gpuprof_status gpuprof_settings_set(gpuprof_settings* settings, const char* key,
                                                const char* value);

/* The calls above, with settings, which may be NULL. One set of settings can serve them all: each
   takes the options that are for it. A report fails on an option that its
   view cannot honour, and its format is the option "format". */
GPUPROF_API gpuprof_status gpuprof_prepare_with(const gpuprof_settings* settings);
GPUPROF_API gpuprof_status gpuprof_profile_start_with(const gpuprof_settings* settings);
GPUPROF_API gpuprof_status gpuprof_always_on_start_with(double budget, int64_t window_ms,
                                                        const gpuprof_settings* settings);
GPUPROF_API char* gpuprof_profile_report_with(const gpuprof_profile* profile, const char* view,
                                              const gpuprof_settings* settings);
GPUPROF_API gpuprof_status gpuprof_profile_export_with(const gpuprof_profile* profile,
                                                       const char* path, const char* format,
                                                       const gpuprof_settings* settings);

/* The keys of gpuprof_settings_set, and the names of the views and of the export formats. NULL
   past the last. */
GPUPROF_API const char* gpuprof_settings_key(uint64_t index);
GPUPROF_API const char* gpuprof_view_name(uint64_t index);
GPUPROF_API const char* gpuprof_export_format_name(uint64_t index);

/* These accept NULL. */
GPUPROF_API void gpuprof_settings_free(gpuprof_settings* settings);
GPUPROF_API void gpuprof_profile_free(gpuprof_profile* profile);
GPUPROF_API void gpuprof_string_free(char* text);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
