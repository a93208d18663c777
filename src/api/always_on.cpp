// The process's one run of always-on mode, and the thread that times its windows.
#include <gpuprof/always_on.hpp>

#include "api/recorder.hpp"
#include "base/library_call.hpp"
#include "base/process_state.hpp"
#include "core/record/host_clock.hpp"
#include "core/record/life_cycle.hpp"
#include "core/record/session/always_on.hpp"

namespace gpuprof {
namespace {

using namespace std::chrono_literals;

struct Mode {
  std::mutex switching;  // held for a whole start or stop, which wait for the drain thread
  std::mutex mutex;      // guards `run`
  std::optional<session::AlwaysOn> run;
  core::DrainThread drain_thread;
};

ProcessState<Mode> mode_state;
std::atomic<bool> is_on{false};

void halt() {
  const LibraryCall library_call;
  const bool was_on = is_on.exchange(false);
  Mode* mode = mode_state.peek();
  if (mode == nullptr) return;
  mode->drain_thread.pause_within(session::exit_wait_for_device + session::exit_wait_for_vendors);
  if (was_on) api::recorder().session.halt();
}

template <class Step>
void drive(Mode& mode, Step&& step) noexcept {
  const LibraryCall library_call;
  try {
    const std::lock_guard lock(mode.mutex);
    if (is_on && mode.run) step(*mode.run);
    if (api::recorder().background.has_attached())
      core::run_at_exit(core::ExitStep::always_on, halt, core::Vendor::cuda);
  } catch (const std::exception&) {
    // Out of memory or threads. That window is not counted, and the next call goes on.
  }
}

Profile results(bool stop) noexcept {
  return api::profile_from([&] {
    if (Mode* mode = mode_state.peek()) {
      const std::lock_guard switching(mode->switching);
      if (stop) {
        is_on = false;
        mode->drain_thread.pause();
      }
      const std::lock_guard lock(mode->mutex);
      if (mode->run && !stop) return mode->run->capture();
      if (mode->run) {
        session::AlwaysOn run = std::move(*mode->run);
        mode->run.reset();
        run.end();
        return run.capture();
      }
    }
    return session::capture_of_error(
        "not_started", "Always-on mode is not on.",
        "Call always_on_start first, and check the status that it returns.");
  });
}

}  // namespace

Status always_on_start(const AlwaysOnOptions& options) noexcept {
  return api::status_of([&]() -> Status {
    if (std::string error = session::AlwaysOn::validate(options); !error.empty())
      return {Status::Code::failed, std::move(error)};
    Mode& mode = mode_state.get();
    const std::lock_guard switching(mode.switching);
    if (is_on) return {Status::Code::already_started, "Always-on mode is on already, and goes on."};
    Status status = api::recorder().background.prepare(options.recording);
    if (!status) return status;
    core::run_at_exit(core::ExitStep::always_on, halt);
    core::run_in_forked_child(core::ForkStep::always_on, [] {
      is_on = false;
      mode_state.abandon();
    });
    core::run_as_main_thread_exits(halt);
    {
      const std::lock_guard lock(mode.mutex);
      mode.run.emplace(api::recorder(), options, monotonic_ns,
                       static_cast<std::uint32_t>(monotonic_ns()));
    }
    mode.drain_thread.run([&mode] {
      std::chrono::microseconds interval = 10ms;
      drive(mode, [&](session::AlwaysOn& run) { interval = run.tick(); });
      return interval;
    });
    is_on = true;
    return status;
  });
}

void quiet_point() noexcept {
  if (Mode* mode = is_on.load(std::memory_order_relaxed) ? mode_state.peek() : nullptr)
    drive(*mode, [](session::AlwaysOn& run) { run.quiet_point(); });
}

Profile always_on_snapshot() noexcept {
  return results(false);
}

Profile always_on_stop() noexcept {
  return results(true);
}

}  // namespace gpuprof
