/* Device work that the program times itself. external.hpp explains the fields and the calls. */
#ifndef GPUPROF_EXTERNAL_H
#define GPUPROF_EXTERNAL_H

#include <gpuprof/gpuprof.h>

/* NOLINTBEGIN(modernize-*): this header is C */
#ifdef __cplusplus
extern "C" {
#endif

typedef struct gpuprof_external_device gpuprof_external_device;
typedef struct gpuprof_external_span gpuprof_external_span;

/* In both structs, zero in any field but `size` means its default, or that it is not known. */
typedef struct gpuprof_external_device_info {
  uint64_t size; /* sizeof(gpuprof_external_device_info), so that fields can be added */
  const char* name;
  const char* driver;
  int64_t is_cpu; /* positive: yes; negative: no */
  double ns_per_tick;
  uint64_t timestamp_bits;
  void (*collect)(void* user_data);
  void* user_data;
} gpuprof_external_device_info;

typedef struct gpuprof_external_work {
  uint64_t size; /* sizeof(gpuprof_external_work) */
  const char* name;
  const char* kind; /* as JSON spells it, such as "copy_htod"; NULL means "kernel" */
  uint64_t queue;
  uint64_t bytes;
  uint64_t grid[3]; /* after the first, a 0 stands for 1 */
  uint64_t block[3];
} gpuprof_external_work;

GPUPROF_API gpuprof_external_device* gpuprof_external_device_new(
    const gpuprof_external_device_info* info);

/* Call it just before the work is submitted. Outside a window, it succeeds with NULL in `*span`. */
GPUPROF_API gpuprof_status gpuprof_external_submit(gpuprof_external_device* device,
                                                   const gpuprof_external_work* work,
                                                   gpuprof_external_span** span);

GPUPROF_API void gpuprof_external_calibrate(gpuprof_external_device* device, uint64_t ticks,
                                            int64_t monotonic_ns, int64_t uncertainty_ns);

/* Pass each span to one of these, from any thread. Both free it, and both accept NULL. A span that
   is freed without its times is listed as untimed. */
GPUPROF_API void gpuprof_external_span_finish(gpuprof_external_span* span, uint64_t start_ticks,
                                              uint64_t end_ticks);
GPUPROF_API void gpuprof_external_span_free(gpuprof_external_span* span);

/* Accepts NULL. */
GPUPROF_API void gpuprof_external_device_free(gpuprof_external_device* device);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
