// Device code for the tests, apart so that hipcc need not compile Catch2.
#pragma once

#include <hip/hip_runtime_api.h>

namespace kernels {

constexpr std::size_t static_shared_bytes = 256;

/// The simulator logs the tag. With `go`, the kernel runs until that is not 0.
void tagged(hipStream_t stream, int tag, dim3 grid = 1, dim3 block = 1,
            std::size_t shared_bytes = 0, const int* go = nullptr);

/// For the calls that take a kernel by its address.
const void* tagged_function();

}  // namespace kernels
