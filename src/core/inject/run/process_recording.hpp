// Records the whole process when the environment asks for that, as it does under `gpuprof run`.
#pragma once

#include "core/inject/run/output.hpp"
#include "core/record/session/recorder.hpp"

namespace gpuprof::run {

/// What the recording needs from the layers above it. The last two stand in for `gpuprof run` in a
/// linked program that was given the variables, and may throw Error.
struct ProcessHooks {
  session::Recorder& (*recorder)();
  /// Called in the run's first process, before it records.
  void (*prepare_log)(const Settings& settings);
  /// Called once, after the recording has ended.
  void (*print)(const Settings& settings, const Output& output, bool is_first_process);
};

/// Call once, as the library is loaded.
void record_process_if_asked(const ProcessHooks& hooks) noexcept;

}  // namespace gpuprof::run
