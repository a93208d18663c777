#include "core/record/session/recorder.hpp"

#include <gpuprof/error.hpp>

#include "core/record/host_clock.hpp"
#include "core/record/scopes.hpp"
#include "core/record/session/stores.hpp"

namespace gpuprof::session {
namespace {

using namespace core;

void announce_program_window(bool open) {
  set_audience(detail::in_own_window, open);
  if (const Mirror* mirror = Mirror::installed()) mirror->window(open);
}

CapturePtr not_started(const std::string& call) {
  return capture_of_error("not_started", call + " was called with no window open.",
                          "Call profile_start first, and check the status that it returns.");
}

}  // namespace

void ProgramWindows::displace_always_on() {
  if (session_.owner == Session::Owner::always_on) session_.close_window(Deadline::after({}));
}

Status ProgramWindows::prepare(const Options& options) {
  const Session::Lock lock(session_);
  if (started_) return {Status::Code::already_started, "A window is open, so prepare did nothing."};
  displace_always_on();
  Attached attached = session_.attach(options);
  if (session_.window() != nullptr) session_.add_backends(attached);
  process_.hide_unselected_sources();
  return attached.status;
}

void ProgramWindows::hide_other_sources(const Started& started) {
  session_.window()->hide_sources(*started.store, [&](const Backend& backend) {
    return std::ranges::count(started.backends, &backend) == 0;
  });
}

void ProgramWindows::open_slice(Started& started, Attached& attached) {
  const auto slice = std::make_shared<SliceStore>(started.options);
  started.store = slice;
  session_.add_backends(attached);
  for (const Diagnostic& diagnostic : attached.diagnostics)
    slice->append(ThreadId::none, encoded(record_of(diagnostic)));
  if (wants_counters(started.options)) {
    slice->append(
        ThreadId::none,
        counters_unavailable(
            started.options.counters, "this window lies inside a recording of the whole process",
            "Pass --metrics, --sample or --pc-sampling to gpuprof run, or run without it."));
  }
  if (started.options.stacks != Stacks::off && process_.stacks() == Stacks::off) {
    slice->append(
        ThreadId::none,
        encoded(DiagnosticRecord{
            Severity::warning, "stacks_unavailable", "core",
            "This window lies inside a recording of the whole process, which has no stacks.",
            "Pass --stacks to gpuprof run, or run without it."}));
  }
  hide_other_sources(started);
  started.from = session_.window()->add_store(slice);
  session_.window()->with_stores([&] { slice->start(HostClock::now()); });
  session_.owner = Session::Owner::process_and_program;
}

Status ProgramWindows::start(const Options& options) {
  const Session::Lock lock(session_);
  if (started_) {
    if (session_.window() != nullptr && !std::exchange(started_->warned_of_second_start, true)) {
      const DiagnosticRecord record{
          Severity::info, "already_started", "core",
          "profile_start was called inside this window, and was ignored.",
          "Call profile_stop first, or mark the inner region with GPUPROF_SCOPE."};
      session_.window()->with_stores(
          [&] { started_->store->append(ThreadId::none, encoded(record)); });
    }
    return {Status::Code::already_started, "A window is already open, and keeps recording."};
  }
  displace_always_on();
  Attached attached = session_.attach(options);
  if (!attached.status) return attached.status;

  Started started{options, nullptr, attached.backends};
  try {
    if (session_.window() != nullptr) {
      open_slice(started, attached);
    } else {
      started.store = make_store(options);
      Options for_both = options;
      if (process_.stacks() != Stacks::off && process_.stacks() != options.stacks)
        for_both.stacks = options.stacks == Stacks::off ? process_.stacks() : Stacks::all;
      for_both.hsa = options.hsa || process_.traces_hsa();
      session_.open_window(Session::Owner::program, for_both,
                           process_.with_process_store({started.store}), attached);
    }
  } catch (const Error& error) {
    return {Status::Code::failed,
            std::string("Options::stream_to cannot be used: ") + error.what() + "."};
  }
  started_ = std::move(started);
  streaming_ = !options.stream_to.empty();
  process_.hide_unselected_sources();
  announce_program_window(true);
  return std::move(attached.status);
}

CapturePtr ProgramWindows::snapshot(std::chrono::milliseconds wait) {
  Session::Lock lock(session_);
  if (!started_) return not_started("snapshot");
  if (session_.window() == nullptr) return started_->store->contents()(std::nullopt);
  const Window::Reading reading =
      session_.window()->read(*started_->store, started_->from, Deadline::after(wait), false);
  lock.release();
  return reading();
}

CapturePtr ProgramWindows::stop() {
  const Session::Lock lock(session_);
  if (!started_) return not_started("profile_stop");
  const Started started = *std::exchange(started_, std::nullopt);
  streaming_ = false;
  announce_program_window(false);
  const Deadline deadline = Deadline::after(started.options.stop_timeout);
  CapturePtr slice;
  if (session_.owner == Session::Owner::process_and_program) {
    session_.owner = Session::Owner::process;
    hide_other_sources(started);
    slice = session_.window()->read(*started.store, started.from, deadline, true)();
  } else if (session_.window() != nullptr) {
    session_.close_window(deadline);
  }
  process_.update_window(started.options.stop_timeout);
  return slice ? slice : started.store->contents()(std::nullopt);
}

Status ProgramWindows::detach() {
  const Session::Lock lock(session_);
  displace_always_on();
  if (session_.window() != nullptr || process_.recording()) {
    return {Status::Code::already_started,
            started_ ? "A window is open, so detach did nothing."
                     : "The whole process is being recorded, so detach did nothing."};
  }
  for (const auto& backend : session_.backends) {
    Detachable* part = backend->parts().detachable;
    if (std::string error = part != nullptr ? part->detach() : ""; !error.empty())
      return {Status::Code::failed, std::move(error)};
  }
  return {};
}

std::optional<bool> ProgramWindows::wait_for_device(std::chrono::milliseconds timeout) {
  const Session::Lock lock(session_);
  if (!started_ || session_.window() == nullptr) return std::nullopt;
  return session_.window()->wait_for_launched(started_->from, Deadline::after(timeout)).complete;
}

}  // namespace gpuprof::session
