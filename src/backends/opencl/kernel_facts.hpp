// The kernel properties that each launch records. They are cached, since each query takes the
// driver's lock.
#pragma once

#include "backends/opencl/command.hpp"

namespace gpuprof::opencl {

/// Fills in the name and the local memory of a command that has its window and queue. Never blocks.
void describe_kernel(Command& command, cl_kernel kernel);

/// Call before any kernel is released, or its local memory changes.
void invalidate_kernel_cache() noexcept;

}  // namespace gpuprof::opencl
