#include "core/inject/run/process_recording.hpp"

#include <semaphore.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <thread>

#include "base/escape.hpp"
#include "base/file.hpp"
#include "base/library_call.hpp"
#include "base/process_state.hpp"
#include "base/threads.hpp"
#include "core/inject/environment.hpp"
#include "core/inject/run/output.hpp"
#include "core/inject/run/printing.hpp"
#include "core/inject/run/status_messages.hpp"
#include "core/record/host_clock.hpp"
#include "core/record/life_cycle.hpp"
#include "core/record/scopes.hpp"
#include "core/record/session/file_names.hpp"
#include "report/profile_data.hpp"

namespace gpuprof::run {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using core::ProcessListener;
using core::Vendor;

/// The backends that attach only once the program starts their runtime.
struct LateBackend {
  Vendor vendor;
  std::string_view name;
};
constexpr std::array attached_on_use{LateBackend{Vendor::cuda, "cuda"},
                                     LateBackend{Vendor::rocm, "rocm"}};

void complain(const std::string& message) {
  std::fputs(("gpuprof: " + printable(message) + "\n").c_str(), stderr);
}

/// Read once, when the library is loaded. Forked children inherit it.
struct Plan {
  Settings settings;
  RunIdentity run;
  session::Recorder& (*recorder)();
};
const Plan* plan = nullptr;

session::ProcessWindows& windows() {
  return plan->recorder().process;
}

/// One process's recording. A thread of its own ends it, so that an exit can stop waiting for that.
class ProcessRecording {
 public:
  ProcessRecording() : output_(plan->settings, plan->run) { sem_init(&wake_, 0, 0); }

  /// Does nothing after the first call.
  void start() {
    if (started_.exchange(true)) return;
    try {
      windows().begin(plan->settings.options, [this] { return output_.new_window(); });
      start_thread("run", [this] { supervise(); });
    } catch (...) {
      started_ = false;
      throw;
    }
    process_ = getpid();
    post_status(plan->run.folder, StatusMessage::started);
    windows().keep_window_open(plan->settings.from_start);
  }

  /// Attaches a backend whose API is starting. If the session is busy, the supervisor tries again.
  void attach(std::size_t index) {
    const auto diagnostics = windows().attach_on_use(attached_on_use[index].name);
    retry_attach_[index] = !diagnostics;
    for (const Diagnostic& diagnostic : diagnostics.value_or(std::vector<Diagnostic>())) {
      if (diagnostic.severity != Severity::info)
        report_problem(diagnostic.message + " " + diagnostic.fix);
    }
  }

  /// Wakes the supervisor to end the recording, and waits for it. Safe in a signal handler.
  void end() noexcept {
    if (process_ != getpid()) return;  // the child of a vfork
    ending_ = true;
    sem_post(&wake_);
    const timespec pause{0, 1'000'000};
    std::uint64_t progress = core::Window::closing_progress();
    auto in_vendors = 0ms;
    for (auto waited = 0ms; !ended_ && in_vendors < device_wait_ + session::exit_wait_for_vendors &&
                            waited < device_wait_ + session::exit_wait_for_saving;
         ++waited) {
      nanosleep(&pause, nullptr);
      if (!saving_) ++in_vendors;
      if (const auto now = core::Window::closing_progress(); std::exchange(progress, now) != now)
        in_vendors = 0ms;
    }
  }

  /// In a linked program, prints what `gpuprof run` would once the program has ended.
  void print_at_exit() {
    if (!plan->run.folder.empty() || !ended_ || printed_.exchange(true)) return;
    const Settings& settings = plan->settings;
    Printer printer(settings, false);
    const std::string path = output_.path();
    if (!path.empty() && path != follow_links(session::expand_file_name(settings.output)))
      printer.inform(getpid(), "Generated result file: " + path);
    if (settings.sections.empty() || (path.empty() && !output_.failure().empty()) ||
        (!output_.has_work() && !is_first_process()))
      return;
    const bool readable = !output_.in_memory() && !path.empty() && !is_special_file(path);
    printer.print(getpid(), readable ? printer.load(path)
                                     : detail::ProfileData::make_profile(output_.kept()));
  }

 private:
  static bool is_first_process() {
    return plan->run.root == (plan->run.folder.empty() ? getpid() : getppid());
  }

  static void report_problem(const std::string& message) {
    if (!post_status(plan->run.folder, StatusMessage::problem, message)) complain(message);
  }

  void sleep(std::chrono::nanoseconds pause) {
    const std::int64_t until = read_clock_ns(CLOCK_REALTIME) + pause.count();
    const timespec deadline{until / 1'000'000'000, until % 1'000'000'000};
    sem_timedwait(&wake_, &deadline);
  }

  void save_so_far() {
    if (!output_.in_memory() || plan->settings.output.empty() || Clock::now() < next_save_ ||
        !output_.has_work())
      return;
    const auto begun = Clock::now();
    saving_ = true;
    output_.save_so_far(windows().snapshot());
    saving_ = false;
    next_save_ = Clock::now() + std::max<Clock::duration>(200ms, 10 * (Clock::now() - begun));
  }

  /// True if the time is up.
  bool watch() {
    const auto deadline =
        plan->settings.timeout ? Clock::now() + *plan->settings.timeout : Clock::time_point::max();
    for (; !ending_ && Clock::now() < deadline; sleep(std::min<Clock::duration>(
             output_.in_memory() ? 20ms : 200ms, deadline - Clock::now()))) {
      if (only_our_threads_left()) ending_ = true;
      for (std::size_t index = 0; index < attached_on_use.size(); ++index) {
        if (retry_attach_[index]) attach(index);
      }
      if (!ended_) save_so_far();
      if (!ended_ && !output_.failure().empty()) finish(core::Deadline::after({}));
    }
    return !ending_;
  }

  void finish(const core::Deadline& deadline) {
    windows().end(deadline);
    if (ended_) return;
    saving_ = true;
    output_.finish(is_first_process());
    if (const std::string failure = output_.failure(); !failure.empty()) report_problem(failure);
    post_status(plan->run.folder, StatusMessage::ended);
    ended_ = true;
  }

  void supervise() noexcept {
    bool timed_out = false;
    try {
      timed_out = watch();
      if (timed_out) post_status(plan->run.folder, StatusMessage::timed_out);
      finish(core::Deadline::after(device_wait_, true));
      if (timed_out) print_at_exit();
    } catch (const std::exception& error) {
      std::fprintf(stderr, "gpuprof: recording failed: %s\n", error.what());
      ended_ = true;
    }
    if (!timed_out) return;
    kill(getpid(), SIGTERM);
    std::this_thread::sleep_for(5s);
    kill(getpid(), SIGKILL);
  }

  Output output_;
  const std::chrono::milliseconds device_wait_ = plan->settings.exit_timeout;
  sem_t wake_{};
  Clock::time_point next_save_;
  std::atomic<pid_t> process_{0};
  std::atomic<bool> started_{false};
  std::array<std::atomic<bool>, attached_on_use.size()> retry_attach_{};
  std::atomic<bool> ending_{false};
  std::atomic<bool> saving_{false};
  std::atomic<bool> ended_{false};
  std::atomic<bool> printed_{false};
};

ProcessState<ProcessRecording> recording;

template <class Step>
void guarded(Step&& step) noexcept {
  const LibraryCall library_call;
  try {
    step();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gpuprof: %s\n", error.what());
  }
}

void end_recording() noexcept {
  const LibraryCall library_call;
  if (ProcessRecording* existing = recording.peek()) existing->end();
}

void at_exit() {
  const LibraryCall library_call;
  end_recording();
  plan->recorder().session.halt();
  if (ProcessRecording* existing = recording.peek()) guarded([&] { existing->print_at_exit(); });
}

void on_use(Vendor vendor) noexcept {
  guarded([&] {
    core::set_audience(detail::after_fork, false);
    recording->start();
    for (std::size_t index = 0; index < attached_on_use.size(); ++index) {
      if (attached_on_use[index].vendor == vendor) recording->attach(index);
    }
    core::run_at_exit(core::ExitStep::process_recording, at_exit, vendor, end_recording);
  });
}

void on_profiler_call(bool start) noexcept {
  if (!plan->settings.from_start) guarded([&] { windows().keep_window_open(start); });
}

/// A linked program that was given the variables does for its children what `gpuprof run` would.
RunIdentity begin_run(Settings& settings, Variables variables) {
  if (const auto other_name = name_if_taken(settings)) {
    complain("another run is still writing " + settings.output + ", so this one writes " +
             session::expand_file_name(*other_name));
    settings.output = *other_name;
  }
  if (!settings.output.empty()) variables[variable::output] = settings.output;
  if (variables.contains(variable::log_file)) variables[variable::log_file] = settings.log_file;
  Printer printer(settings, true);
  printer.check_log(settings.output.empty()
                        ? std::vector<std::string>()
                        : std::vector{session::expand_file_name(settings.output)});
  printer.clear_log(getpid());
  set_environment(variables);
  return RunIdentity::begin({});
}

}  // namespace

void record_process_if_asked(session::Recorder& (*recorder)()) noexcept {
  try {
    const Variables variables = variables_in_environment();
    if (!variables.contains(variable::output) && !variables.contains(variable::print)) return;
    const std::string library = core::own_library_path();
    if (library.empty()) return;
    Settings settings = Settings::from(variables);
    if (const std::string error = session::validate(settings.options); !error.empty())
      return complain(error + " This process is not recorded.");
    const std::optional<RunIdentity> inherited = RunIdentity::inherited();
    const RunIdentity run = inherited ? *inherited : begin_run(settings, variables);
    plan = new Plan{settings, run, recorder};
    inject(library);
  } catch (const std::exception& error) {
    return guarded(
        [&] { complain(std::string(error.what()) + ". This process is not recorded."); });
  }
  // A child starts no thread before it has a scope or uses a device, since it may be about to exec.
  core::run_in_forked_child(core::ForkStep::process_recording, [] {
    recording.abandon();
    core::set_audience(detail::after_fork, true);
  });
  ProcessListener::on_profiler_call = on_profiler_call;
  ProcessListener::on_use = on_use;
  on_use(Vendor::none);
}

}  // namespace gpuprof::run
