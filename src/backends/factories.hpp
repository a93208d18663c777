// What each backend's folder offers the API. A backend's hooks are the whole process's, so only one
// of each kind may be attached at a time.
#pragma once

#include "backends/backend.hpp"

struct _cl_event;  // NOLINT(bugprone-reserved-identifier): cl_event, without OpenCL's headers

namespace gpuprof::cuda {
std::unique_ptr<core::Backend> make_backend();
}

namespace gpuprof::opencl {
std::unique_ptr<core::Backend> make_backend();

/// See gpuprof::track.
/// Whether the program has used OpenCL, after which its loader takes no layer and no more drivers.
bool has_loaded_driver();
void track(_cl_event* event, std::string_view name) noexcept;
}  // namespace gpuprof::opencl

namespace gpuprof::rocm {
std::unique_ptr<core::Backend> make_backend();
}

namespace gpuprof::external {
std::unique_ptr<core::Backend> make_backend();
}
