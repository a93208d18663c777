#pragma once

#include "core/record/session/background_windows.hpp"
#include "core/record/session/program_windows.hpp"

namespace gpuprof::session {

/// How long an exit waits for running device work, and for the vendors' libraries beyond that.
inline constexpr std::chrono::milliseconds exit_wait_for_device{1000};
inline constexpr std::chrono::milliseconds exit_wait_for_vendors{800};

/// A session, and the three owners of its windows.
struct Recorder {
  explicit Recorder(core::Backends backends) : session(std::move(backends)) {}

  /// Null if there is no such backend, or it offers none.
  const core::DeviceServices* devices_of(std::string_view name) const {
    core::Backend* backend = find_backend(session.backends, name);
    return backend != nullptr ? backend->parts().devices : nullptr;
  }

  Session session;
  ProcessWindows process{session};
  ProgramWindows program{session, process};
  BackgroundWindows background{session, process};
};

}  // namespace gpuprof::session
