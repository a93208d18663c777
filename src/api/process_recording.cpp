// Records the whole process when the environment asks for that, as it does under `gpuprof run`.
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "api/profile_data.hpp"
#include "api/recorder.hpp"
#include "base/escape.hpp"
#include "base/process_state.hpp"
#include "base/threads.hpp"
#include "core/inject/environment.hpp"
#include "core/inject/run/exit_hooks.hpp"
#include "core/inject/run/output.hpp"
#include "core/inject/run/printing.hpp"
#include "core/inject/run/status_messages.hpp"
#include "core/record/host_clock.hpp"
#include "core/record/process_listener.hpp"
#include "core/record/scopes.hpp"
#include "core/record/session/file_names.hpp"

// Defined by the gpuprof command, which must not record itself.
extern "C" [[gnu::weak]] GPUPROF_API const int gpuprof_detail_is_command;

namespace gpuprof::api {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using core::ProcessListener;
using run::StatusMessage;

/// The backends that attach only once the program starts their runtime.
constexpr std::array<std::string_view, 2> vendors{"cuda", "rocm"};

void complain(const std::string& message) {
  std::fputs(("gpuprof: " + printable(message) + "\n").c_str(), stderr);
}

/// Read once, when the library is loaded. Forked children inherit it.
struct Plan {
  run::Settings settings;
  run::RunIdentity run;
};
const Plan* plan = nullptr;

/// One process's recording. A thread of its own ends it, so that an exit can stop waiting for that.
class ProcessRecording {
 public:
  ProcessRecording() : output_(plan->settings, plan->run) { sem_init(&wake_, 0, 0); }

  /// Does nothing after the first call.
  void start() {
    if (claimed_.exchange(true)) return;
    try {
      recorder().record_process(plan->settings.options, [this] { return output_.new_window(); });
      start_thread("run", [this] { supervise(); });
    } catch (...) {
      claimed_ = false;
      throw;
    }
    process_ = getpid();
    post_status(StatusMessage::started);
    recorder().keep_window_open(plan->settings.from_start);
  }

  /// A backend whose vendor has just called us. If the session is busy, the supervisor tries again.
  void attach(std::size_t vendor) {
    const auto diagnostics = recorder().attach_on_use(vendors[vendor]);
    waiting_[vendor] = !diagnostics;
    for (const Diagnostic& diagnostic : diagnostics.value_or(std::vector<Diagnostic>())) {
      if (diagnostic.severity != Severity::info)
        report_problem(diagnostic.message + " " + diagnostic.fix);
    }
  }

  /// Safe in a signal handler.
  void end() noexcept {
    if (process_ != getpid()) return;  // the child of a vfork
    ending_ = true;
    sem_post(&wake_);
    const timespec pause{0, 1'000'000};
    auto in_vendors = 0ms;
    for (auto waited = 0ms; !ended_ && in_vendors < exit_wait_for_vendors && waited < 30s;
         ++waited) {
      nanosleep(&pause, nullptr);
      if (!saving_) ++in_vendors;
    }
  }

  /// What `gpuprof run` would print once the program has ended.
  void print_at_exit() {
    if (!plan->run.folder.empty() || !ended_ || printed_.exchange(true)) return;
    run::Printer printer(plan->settings, false);
    const std::string path = output_.path();
    if (!path.empty() && path != follow_links(session::expand_file_name(plan->settings.output))) {
      printer.inform(getpid(), "Generated result file: " + path);
    }
    if (plan->settings.sections.empty() || (path.empty() && !output_.failure().empty()) ||
        (!output_.has_work() && !is_first_process()))
      return;
    const bool readable = !output_.keeps() && !path.empty() && !is_special_file(path);
    printer.print(getpid(), readable ? printer.load(path)
                                     : detail::ProfileData::make_profile(output_.kept()));
  }

 private:
  static bool is_first_process() {
    return plan->run.root == (plan->run.folder.empty() ? getpid() : getppid());
  }

  static bool post_status(StatusMessage::Kind kind, const std::string& text = {}) {
    return run::post_status(plan->run.folder, kind, text);
  }

  static void report_problem(const std::string& message) {
    if (!post_status(StatusMessage::problem, message)) complain(message);
  }

  void rest(std::chrono::nanoseconds pause) {
    const std::int64_t until = read_clock_ns(CLOCK_REALTIME) + pause.count();
    const timespec deadline{until / 1'000'000'000, until % 1'000'000'000};
    sem_timedwait(&wake_, &deadline);
  }

  void save_so_far() {
    if (!output_.keeps() || plan->settings.output.empty() || Clock::now() < next_save_ ||
        !output_.has_work())
      return;
    const auto begun = Clock::now();
    saving_ = true;
    output_.save_so_far(recorder().process_snapshot());
    saving_ = false;
    next_save_ = Clock::now() + std::max<Clock::duration>(200ms, 10 * (Clock::now() - begun));
  }

  /// True if the time is up.
  bool watch() {
    const auto deadline =
        plan->settings.timeout ? Clock::now() + *plan->settings.timeout : Clock::time_point::max();
    for (; !ending_ && Clock::now() < deadline;
         rest(std::min<Clock::duration>(output_.keeps() ? 20ms : 200ms, deadline - Clock::now()))) {
      if (only_our_threads_left()) ending_ = true;
      for (std::size_t vendor = 0; vendor < vendors.size(); ++vendor) {
        if (waiting_[vendor]) attach(vendor);
      }
      if (!ended_) save_so_far();
      if (!ended_ && !output_.failure().empty()) finish(core::Ending::within({}));
    }
    return !ending_;
  }

  void finish(const core::Ending& ending) {
    recorder().end_process_recording(ending);
    if (ended_) return;
    saving_ = true;
    output_.finish(is_first_process());
    if (const std::string failure = output_.failure(); !failure.empty()) report_problem(failure);
    post_status(StatusMessage::ended);
    ended_ = true;
  }

  void supervise() noexcept {
    bool timed_out = false;
    try {
      timed_out = watch();
      if (timed_out) post_status(StatusMessage::timed_out);
      finish(ending_at_exit());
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

  run::Output output_;
  sem_t wake_{};
  Clock::time_point next_save_;
  std::atomic<pid_t> process_{0};
  std::atomic<bool> claimed_{false};
  std::array<std::atomic<bool>, vendors.size()> waiting_{};
  std::atomic<bool> ending_{false};
  std::atomic<bool> saving_{false};
  std::atomic<bool> ended_{false};
  std::atomic<bool> printed_{false};
};

ProcessState<ProcessRecording> recording;

template <class Step>
void guarded(Step&& step) noexcept {
  try {
    step();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gpuprof: %s\n", error.what());
  }
}

void end_recording() noexcept {
  if (ProcessRecording* existing = recording.peek()) existing->end();
}

void at_exit() {
  end_recording();
  recorder().halt();
  if (ProcessRecording* existing = recording.peek()) guarded([&] { existing->print_at_exit(); });
}

void on_use(std::string_view backend) noexcept {
  guarded([&] {
    core::set_audience(detail::after_fork, false);
    recording->start();
    const auto vendor =
        static_cast<std::size_t>(std::ranges::find(vendors, backend) - vendors.begin());
    if (vendor < vendors.size()) recording->attach(vendor);
    // Again for each vendor: handlers run in reverse, and ours must come before its libraries'.
    static std::array<std::atomic_flag, vendors.size() + 2> seen;
    if (seen[backend.empty() ? seen.size() - 1 : vendor].test_and_set()) return;
    std::atexit(at_exit);
    std::at_quick_exit(at_exit);
    run::hook_immediate_exits(end_recording);
  });
}

void on_profiler_call(bool start) noexcept {
  if (!plan->settings.from_start) guarded([&] { recorder().keep_window_open(start); });
}

/// A linked program that was given the variables does for its children what `gpuprof run` would.
run::RunIdentity begin_run(const run::Settings& settings, run::Variables variables) {
  if (!settings.output.empty()) variables[run::variable::output] = settings.output;
  if (variables.contains(run::variable::log_file))
    variables[run::variable::log_file] = settings.log_file;
  run::Printer printer(settings, true);
  printer.check_log(settings.output.empty()
                        ? std::vector<std::string>()
                        : std::vector{session::expand_file_name(settings.output)});
  printer.clear_log(getpid());
  run::set_environment(variables);
  return run::RunIdentity::begin({});
}

[[gnu::constructor]] void record_if_asked() noexcept {
  if (&gpuprof_detail_is_command != nullptr) return;
  try {
    const run::Variables variables = run::variables_in_environment();
    if (!variables.contains(run::variable::output) && !variables.contains(run::variable::print))
      return;
    const std::string library = core::own_library_path();
    if (library.empty()) return;
    run::Settings settings = run::Settings::from(variables);
    const std::optional<run::RunIdentity> inherited = run::RunIdentity::inherited();
    plan = new Plan{settings, inherited ? *inherited : begin_run(settings, variables)};
    run::inject(library);
  } catch (const std::exception& error) {
    return guarded(
        [&] { complain(std::string(error.what()) + ". This process is not recorded."); });
  }
  // A child starts no thread before it has a scope or uses a device, since it may be about to exec.
  pthread_atfork(nullptr, nullptr, [] {
    recording.abandon();
    core::set_audience(detail::after_fork, true);
  });
  ProcessListener::on_profiler_call = on_profiler_call;
  ProcessListener::on_use = on_use;
  core::ProcessListener::on_exit = at_exit;
  on_use({});
}

}  // namespace
}  // namespace gpuprof::api
