// The process's one recorder.
#include <gpuprof/gpuprof.hpp>

#include <pthread.h>

#include <cstdlib>

#include "api/backend_list.hpp"
#include "api/profile_data.hpp"
#include "core/process_state.hpp"
#include "core/session.hpp"

namespace gpuprof {
namespace {

struct Recorder : core::Session {
  Recorder() : Session(api::make_backends()) {}
};

core::ProcessState<Recorder> recorder;

core::Session& session() {
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] {
    if (Recorder* inherited = recorder.peek()) inherited->abandon();
    recorder.abandon();
  });
  return recorder.get();
}

/// Handlers run in reverse, so this one comes before those of the drivers that are loaded by now.
void halt_at_exit() {
  [[maybe_unused]] static const int registered = std::atexit([] {
    if (Recorder* existing = recorder.peek()) existing->halt();
  });
}

template <class Step>
Status status_of(Step&& step) noexcept {
  Status failed{Status::Code::failed, {}};
  try {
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

Profile profile_of_error(const char* code, std::string_view message, const char* fix) noexcept {
  try {
    return detail::ProfileData::make_profile({core::capture_of_error(code, message, fix)});
  } catch (const std::bad_alloc&) {
    return {};
  }
}

}  // namespace

Status prepare(const Options& options) noexcept {
  return status_of([&] { return session().prepare(options); });
}

Status profile_start(const Options& options) noexcept {
  return status_of([&] { return session().start(options); });
}

Profile profile_stop() noexcept {
  try {
    return detail::ProfileData::make_profile({session().stop()});
  } catch (const std::exception& error) {
    return profile_of_error("stop_failed", error.what(),
                            "Free some memory, or use a shorter window.");
  }
}

Profile detail::refused_profile(const Status& status) noexcept {
  return profile_of_error("not_started", status.message,
                          "Call gpuprof::profile outside any window, with valid options.");
}

std::vector<BackendInfo> backends() {
  return session().inspect();
}

const char* version() noexcept {
  return GPUPROF_VERSION_TEXT;
}

}  // namespace gpuprof
