#pragma once

#include <string>
#include <string_view>

namespace gpuprof::core {

/// The C++ name, an outline of a very long one, or the input if it is not a mangled name.
std::string demangle(const std::string& name);

/// Whether it is a kernel of a library that exchanges data with other devices' kernels.
bool communicates(std::string_view name);

/// Whether it is a library's matrix kernel, which trades occupancy for registers on purpose.
bool is_tuned_library(std::string_view name);

/// Whether the name, mangled or not, is that of one of NCCL's or RCCL's kernels for collectives.
bool is_communication_kernel(std::string_view name);

}  // namespace gpuprof::core
