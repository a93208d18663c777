// The process's one recorder.
#include <gpuprof/counters.hpp>
#include <gpuprof/gpuprof.hpp>

#include "api/recorder.hpp"
#include "base/library_call.hpp"
#include "base/process_state.hpp"
#include "base/serial_executor.hpp"
#include "core/inject/run/process_recording.hpp"
#include "core/record/life_cycle.hpp"
#include "report/profile_data.hpp"

// Defined by the gpuprof command, which must not record itself.
extern "C" [[gnu::weak]] GPUPROF_API const int gpuprof_detail_is_command;

namespace gpuprof {
namespace {

struct GlobalRecorder : session::Recorder {
  GlobalRecorder() : Recorder(api::make_backends()) {}
};

ProcessState<GlobalRecorder> state;

/// A file that is being streamed gets its end, unless a vendor's library has stopped answering.
void finish_streaming(GlobalRecorder& existing) noexcept {
  try {
    SerialExecutor executor("exit");
    executor.post([&existing] {
      try {
        existing.process.end(core::Deadline::after(session::exit_wait_for_device, true));
      } catch (const std::exception&) {
        // The file then reads as a truncated one.
      }
    });
    constexpr auto patience = session::exit_wait_for_device + session::exit_wait_for_vendors;
    for (auto waited = patience; waited < session::exit_wait_for_saving; waited += patience) {
      const std::uint64_t progress = core::Window::closing_progress();
      if (executor.wait(patience) || core::Window::closing_progress() == progress) break;
    }
  } catch (const std::exception&) {
    // The same holds if no thread can be started.
  }
}

[[gnu::constructor]] void record_if_asked() noexcept {
  const LibraryCall library_call;
  if (&gpuprof_detail_is_command == nullptr) run::record_process_if_asked(api::recorder);
}

void halt_at_exit() {
  const LibraryCall library_call;
  GlobalRecorder* existing = state.peek();
  // A recording of the whole process has a handler of its own.
  if (existing == nullptr || core::ProcessListener::installed()) return;
  if (existing->program.streaming()) finish_streaming(*existing);
  existing->session.halt();
}

Profile profile_of_error(const char* code, std::string_view message, const char* fix) noexcept {
  try {
    return detail::ProfileData::make_profile({session::capture_of_error(code, message, fix)});
  } catch (const std::bad_alloc&) {
    return {};
  }
}

}  // namespace

session::Recorder& api::recorder() {
  core::run_in_forked_child(core::ForkStep::recorder, [] {
    if (GlobalRecorder* inherited = state.peek()) inherited->session.abandon_after_fork();
    state.abandon();
  });
  return state.get();
}

std::vector<BackendInfo> api::inspect_backends(std::string_view name) {
  const LibraryCall library_call;
  session::Session& shared = recorder().session;
  const core::Backend* only = session::find_backend(shared.backends, name);
  const session::Session::Lock lock(shared);
  std::vector<BackendInfo> infos;
  for (const auto& backend : shared.backends) {
    if (only != nullptr && only != backend.get()) continue;
    BackendInfo info = backend->inspect();
    if (info.name.empty()) continue;
    if (info.available) recorder().process.include(*backend);
    infos.push_back(std::move(info));
  }
  return infos;
}

Status api::status_of(const std::function<Status()>& step) noexcept {
  const LibraryCall library_call;
  Status failed{Status::Code::failed, {}};
  try {
    // In a forked child, this starts the recording of the whole process afresh.
    core::ProcessListener::notify_use(core::Vendor::none);
    Status status = step();
    core::run_at_exit(core::ExitStep::program_window, halt_at_exit);
    return status;
  } catch (const std::exception& error) {
    try {
      failed.message = std::string("gpuprof could not get memory or a thread: ") + error.what();
    } catch (const std::bad_alloc&) {
      failed.message = "out of memory";  // short enough to need none
    }
  }
  return failed;
}

Profile api::profile_from(const std::function<session::CapturePtr()>& take) noexcept {
  const LibraryCall library_call;
  try {
    return detail::ProfileData::make_profile({take()});
  } catch (const std::exception& error) {
    return profile_of_error("stop_failed", error.what(),
                            "Free some memory, or keep less of the window.");
  }
}

Status prepare(const Options& options) noexcept {
  return api::status_of([&] { return api::recorder().program.prepare(options); });
}

Status profile_start(const Options& options) noexcept {
  return api::status_of([&] { return api::recorder().program.start(options); });
}

Profile profile_stop() noexcept {
  return api::profile_from([] { return api::recorder().program.stop(); });
}

Profile snapshot(std::chrono::milliseconds wait) noexcept {
  return api::profile_from([&] { return api::recorder().program.snapshot(wait); });
}

Status detach() noexcept {
  return api::status_of([&] { return api::recorder().program.detach(); });
}

Profile detail::refused_profile(const Status& status) noexcept {
  return profile_of_error("not_started", status.message,
                          "Call gpuprof::profile outside any window, with valid options.");
}

std::vector<BackendInfo> backends() {
  return api::inspect_backends();
}

std::vector<Metric> metrics(const std::string& chip) {
  for (const auto& backend : api::recorder().session.backends) {
    if (const core::HardwareCounters* part = backend->parts().counters) return part->metrics(chip);
  }
  throw Error("counters need the CUDA backend, which this build of gpuprof lacks");
}

const char* version() noexcept {
  return GPUPROF_VERSION_TEXT;
}

}  // namespace gpuprof
