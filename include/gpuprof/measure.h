/* Benchmarks, comparisons, and what the devices can do. docs/c-api.md lists the tables of each
   result. Settings may be NULL. */
#ifndef GPUPROF_MEASURE_H
#define GPUPROF_MEASURE_H

#include <gpuprof/results.h>

/* NOLINTBEGIN(modernize-*): this header is C */
#ifdef __cplusplus
extern "C" {
#endif

/* Returns 0, or anything else to end the benchmark with the status "threw". */
typedef int (*gpuprof_callable)(void* user_data);

/* As gpuprof::benchmark. `setup` may be NULL. A benchmark that went wrong still has a result, whose
   values have the "status" and the "message". */
GPUPROF_API gpuprof_result* gpuprof_benchmark(const char* name, gpuprof_callable callable,
                                              gpuprof_callable setup, void* user_data,
                                              const gpuprof_settings* settings);

/* One result with the benchmarks of all of these, as of a sweep. Its values have a row for each. */
GPUPROF_API gpuprof_result* gpuprof_benchmark_combine(const gpuprof_result* const* results,
                                                      uint64_t count);

/* Writes the JSON. If it fails, an existing file is as it was. */
GPUPROF_API gpuprof_status gpuprof_benchmark_save(const gpuprof_result* result, const char* path);

/* As gpuprof::diff. Each element of an array is one of several repeated runs. If each side is one
   single benchmark, the two are compared whatever their names are. */
GPUPROF_API gpuprof_result* gpuprof_diff_profiles(const gpuprof_profile* const* base,
                                                  uint64_t base_count,
                                                  const gpuprof_profile* const* current,
                                                  uint64_t current_count,
                                                  const gpuprof_settings* settings);
GPUPROF_API gpuprof_result* gpuprof_diff_benchmarks(const gpuprof_result* const* base,
                                                    uint64_t base_count,
                                                    const gpuprof_result* const* current,
                                                    uint64_t current_count,
                                                    const gpuprof_settings* settings);

/* Each path is a capture, a benchmark file, or a folder of repeated runs. */
GPUPROF_API gpuprof_result* gpuprof_diff_files(const char* base, const char* current,
                                               const gpuprof_settings* settings);

/* As gpuprof::peaks, with the keys "device", "refresh" and "ceiling". */
GPUPROF_API gpuprof_result* gpuprof_peaks(const gpuprof_settings* settings);

/* As their C++ namesakes. `chip` may be NULL. */
GPUPROF_API gpuprof_result* gpuprof_backends(void);
GPUPROF_API gpuprof_table* gpuprof_self_test(void);
GPUPROF_API gpuprof_table* gpuprof_metrics(const char* chip);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
