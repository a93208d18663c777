/* The C API of gpuprof::io; io.hpp explains the calls. Link -lgpuprof_io -lgpuprof.
   After a failure, gpuprof_last_error gives the cause. */
#ifndef GPUPROF_IO_H
#define GPUPROF_IO_H

#include <gpuprof/gpuprof.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Adds up `count` captures or other tools' traces. Pass the result to gpuprof_profile_free. */
GPUPROF_API gpuprof_profile* gpuprof_io_load(const char* const* paths, uint64_t count);
GPUPROF_API gpuprof_profile* gpuprof_io_load_totals(const char* const* paths, uint64_t count);

/* `format` is spelled as for `gpuprof export --to`; NULL chooses it by the ending of `path`. */
GPUPROF_API gpuprof_status gpuprof_io_export(const gpuprof_profile* profile, const char* path,
                                             const char* format);
GPUPROF_API gpuprof_status gpuprof_io_export_with(const gpuprof_profile* profile, const char* path,
                                                  const char* format,
                                                  const gpuprof_settings* settings);

#ifdef __cplusplus
}
#endif

#endif
