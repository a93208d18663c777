// The process's one recorder, and the guards that keep its exceptions out of the program.
#pragma once

#include <gpuprof/profile.hpp>

#include "core/record/session/recorder.hpp"

namespace gpuprof::api {

/// The one list of backends.
core::Backends make_backends();

/// A forked child gets a new one.
session::Recorder& recorder();

/// Only the backend of that name, if there is one; otherwise all.
std::vector<BackendInfo> inspect_backends(std::string_view name = {});

Status status_of(const std::function<Status()>& step) noexcept;

/// If `take` fails, the profile holds only a diagnostic.
Profile profile_from(const std::function<session::CapturePtr()>& take) noexcept;

}  // namespace gpuprof::api
