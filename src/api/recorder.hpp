#pragma once

#include "core/record/session/session.hpp"

namespace gpuprof::api {

/// The process's one session. A forked child gets a new one.
session::Session& recorder();

/// How long an exit waits for running device work, and for vendors' libraries in all.
inline constexpr std::chrono::milliseconds exit_wait_for_device{1000};
inline constexpr std::chrono::milliseconds exit_wait_for_vendors{1800};

inline core::Ending ending_at_exit() {
  core::Ending ending = core::Ending::within(exit_wait_for_device);
  ending.at_exit = true;
  return ending;
}

}  // namespace gpuprof::api
