// Records the whole process when the environment asks for that, as it does under `gpuprof run`.
#pragma once

#include "core/record/session/recorder.hpp"

namespace gpuprof::run {

/// Call once, as the library is loaded. `recorder` is asked each time, since a fork replaces it.
void record_process_if_asked(session::Recorder& (*recorder)()) noexcept;

}  // namespace gpuprof::run
