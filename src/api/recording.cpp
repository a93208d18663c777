// The process's one recorder.
#include <gpuprof/gpuprof.hpp>

#include <pthread.h>

#include <cstdlib>

#include "api/backend_list.hpp"
#include "api/guards.hpp"
#include "api/recorder.hpp"
#include "base/process_state.hpp"
#include "base/serial_executor.hpp"
#include "core/record/process_listener.hpp"

namespace gpuprof {
namespace {

struct Recorder : session::Session {
  Recorder() : Session(api::make_backends()) {}
};

ProcessState<Recorder> state;

/// A file that is being streamed gets its end, unless a vendor's library has stopped answering.
void finish_streaming(Recorder& existing) noexcept {
  try {
    SerialExecutor executor("exit");
    executor.post([&existing] {
      try {
        existing.end_process_recording(api::ending_at_exit());
      } catch (const std::exception&) {
        // The file reads as one that was cut.
      }
    });
    executor.wait(api::exit_wait_for_vendors);
  } catch (const std::exception&) {
    // So it does without a thread.
  }
}

/// Handlers run in reverse, so this one comes before those of the drivers that are loaded by now.
void halt_at_exit() {
  [[maybe_unused]] static const int registered = std::atexit([] {
    Recorder* existing = state.peek();
    // A recording of the whole process has a handler of its own.
    if (existing == nullptr || core::ProcessListener::on_profiler_call.load() != nullptr) return;
    if (existing->streaming()) finish_streaming(*existing);
    existing->halt();
  });
}

Profile profile_of_error(const char* code, std::string_view message, const char* fix) noexcept {
  try {
    return detail::ProfileData::make_profile({session::capture_of_error(code, message, fix)});
  } catch (const std::bad_alloc&) {
    return {};
  }
}

}  // namespace

session::Session& api::recorder() {
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] {
    if (Recorder* inherited = state.peek()) inherited->abandon();
    state.abandon();
  });
  return state.get();
}

Status api::status_of(const std::function<Status()>& step) noexcept {
  Status failed{Status::Code::failed, {}};
  try {
    core::ProcessListener::notify_use({});  // in a forked child, such a recording starts afresh
    Status status = step();
    halt_at_exit();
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

Profile api::profile_from(
    const std::function<std::shared_ptr<const core::Capture>()>& take) noexcept {
  try {
    return detail::ProfileData::make_profile({take()});
  } catch (const std::exception& error) {
    return profile_of_error("stop_failed", error.what(),
                            "Free some memory, or keep less of the window.");
  }
}

Status prepare(const Options& options) noexcept {
  return api::status_of([&] { return api::recorder().prepare(options); });
}

Status profile_start(const Options& options) noexcept {
  return api::status_of([&] { return api::recorder().start(options); });
}

Profile profile_stop() noexcept {
  return api::profile_from([] { return api::recorder().stop(); });
}

Profile snapshot(std::chrono::milliseconds wait) noexcept {
  return api::profile_from([&] { return api::recorder().snapshot(wait); });
}

Status detach() noexcept {
  return api::status_of([&] { return api::recorder().detach(); });
}

Profile detail::refused_profile(const Status& status) noexcept {
  return profile_of_error("not_started", status.message,
                          "Call gpuprof::profile outside any window, with valid options.");
}

std::vector<BackendInfo> backends() {
  return api::recorder().inspect();
}

const char* version() noexcept {
  return GPUPROF_VERSION_TEXT;
}

}  // namespace gpuprof
