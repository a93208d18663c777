// What keeps exceptions out of the program, for the calls that drive the recorder.
#pragma once

#include <gpuprof/options.hpp>

#include <functional>

#include "api/profile_data.hpp"

namespace gpuprof::api {

Status status_of(const std::function<Status()>& step) noexcept;

/// If `take` fails, the profile holds only a diagnostic.
Profile profile_from(const std::function<std::shared_ptr<const core::Capture>()>& take) noexcept;

}  // namespace gpuprof::api
