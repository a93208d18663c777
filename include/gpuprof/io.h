/* The C API of gpuprof::io; io.hpp explains the calls. Link -lgpuprof_io -lgpuprof.
   After a failure, gpuprof_last_error gives the cause. */
#ifndef GPUPROF_IO_H
#define GPUPROF_IO_H

#include <gpuprof/results.h>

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

/* The same, and returns the notes on what the export lacks, one on each line. Pass them to
   gpuprof_string_free. */
GPUPROF_API char* gpuprof_io_export_with_notes(const gpuprof_profile* profile, const char* path,
                                               const char* format,
                                               const gpuprof_settings* settings);

/* A new profile, which also stores the functions and lines of its native stacks. */
GPUPROF_API gpuprof_profile* gpuprof_io_with_symbols(const gpuprof_profile* profile);

/* Like gpuprof_diff_files of measure.h, but either side may be another tool's trace. */
GPUPROF_API gpuprof_result* gpuprof_io_diff_files(const char* base, const char* current,
                                                  const gpuprof_settings* settings);

#ifdef __cplusplus
}
#endif

#endif
