#ifndef GPUPROF_EXPORT_H
#define GPUPROF_EXPORT_H

/* Marks what libgpuprof exports. */
#define GPUPROF_API __attribute__((visibility("default")))

/* The same for calls on the recording path, which skip the PLT where the compiler can. */
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#define GPUPROF_HOT_API __attribute__((visibility("default"), noplt))
#else
#define GPUPROF_HOT_API GPUPROF_API
#endif

#endif
