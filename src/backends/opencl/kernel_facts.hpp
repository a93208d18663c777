// What a launch asks the driver about its kernel. The answers are kept, since each question takes
// the driver's lock.
#pragma once

#include "backends/opencl/command.hpp"

namespace gpuprof::opencl {

/// Fills in the name and the local memory of a command that has its window and queue. Never blocks.
void describe_kernel(Command& command, cl_kernel kernel);

/// Call before any kernel is released, or its local memory changes.
void forget_kernels() noexcept;

}  // namespace gpuprof::opencl
