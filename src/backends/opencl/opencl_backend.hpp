#pragma once

#include <string_view>

#include "backends/backend.hpp"

struct _cl_event;  // NOLINT(bugprone-reserved-identifier): cl_event, without OpenCL's headers

namespace gpuprof::opencl {

/// The hooks are the process's, so only one of these may record at a time.
std::unique_ptr<core::Backend> make_backend();

/// See gpuprof::track.
void track(_cl_event* event, std::string_view name) noexcept;

}  // namespace gpuprof::opencl
