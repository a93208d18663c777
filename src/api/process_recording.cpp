// Starts the recording of the whole process as the library is loaded.
#include "core/inject/run/process_recording.hpp"

#include "api/recorder.hpp"

// Defined by the gpuprof command, which must not record itself.
extern "C" [[gnu::weak]] GPUPROF_API const int gpuprof_detail_is_command;

namespace gpuprof::api {
namespace {

[[gnu::constructor]] void record_if_asked() noexcept {
  if (&gpuprof_detail_is_command == nullptr) run::record_process_if_asked(recorder);
}

}  // namespace
}  // namespace gpuprof::api
