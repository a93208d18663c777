#ifndef GPUPROF_VERSION_H
#define GPUPROF_VERSION_H

/* The build reads the project's version from here. */
#define GPUPROF_VERSION_MAJOR 0
#define GPUPROF_VERSION_MINOR 5
#define GPUPROF_VERSION_PATCH 0

#endif
