#include "core/record/stacks/call_stacks.hpp"

#include <cerrno>
#include <thread>

#include "base/clock.hpp"
#include "base/library_call.hpp"
#include "base/pattern.hpp"
#include "core/record/host_clock.hpp"
#include "core/record/life_cycle.hpp"
#include "core/record/stacks/host_sampler.hpp"

namespace gpuprof::core {
namespace {

using namespace std::chrono_literals;

// What each call reads lies in one cache line, since a framework evicts it between two launches.
struct alignas(64) Shared {
  std::atomic<StackTable*> open_table{nullptr};
  std::atomic<std::int64_t> ticks_per_millisecond{1};
  std::atomic<int> walking_threads{0};
  std::atomic<int> forking_threads{0};
} shared;

/// In the ticks of the host's clock, which are cheaper to read than nanoseconds.
struct ThreadMeter {
  WindowId window{};
  Stamp cpu_time_read{};
  std::int64_t unwritten_cost = 0;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadMeter meter;

/// False if the counter is still not 0 after the timeout.
[[gnu::noinline]] bool wait_for_zero(const std::atomic<int>& counter,
                                     std::chrono::nanoseconds timeout) {
  if (counter == 0) return true;
  const LibraryCall library_call;
  for (const std::int64_t deadline = monotonic_ns() + timeout.count(); counter != 0;) {
    if (monotonic_ns() > deadline) return false;
    std::this_thread::sleep_for(20us);
  }
  return true;
}

/// Unwinding takes the dynamic loader's lock, which glibc does not release in a forked child. So a
/// fork waits for the threads that are walking their stacks, and they wait for it. Neither waits
/// for long, since the other may need a lock that it holds.
class WalkPermit {
 public:
  WalkPermit() {
    for (++shared.walking_threads; shared.forking_threads != 0; ++shared.walking_threads) {
      --shared.walking_threads;
      is_held_ = wait_for_zero(shared.forking_threads, 100ms);
      if (!is_held_) return;
    }
  }
  WalkPermit(const WalkPermit&) = delete;
  WalkPermit& operator=(const WalkPermit&) = delete;
  ~WalkPermit() {
    if (is_held_) --shared.walking_threads;
  }
  explicit operator bool() const { return is_held_; }

  static void guard_forks() {
    run_around_fork(
        [] {
          ++shared.forking_threads;
          wait_for_zero(shared.walking_threads, 1s);
        },
        [] { --shared.forking_threads; },
        [] { shared.walking_threads = shared.forking_threads = 0; });
  }

 private:
  bool is_held_ = true;
};

[[gnu::noinline]] void write_cpu_time(Sink sink, Stamp now) noexcept {
  const ThreadMeter before = std::exchange(meter, {sink.window, now});
  sink.write(ThreadTime{now, read_clock_ns(CLOCK_THREAD_CPUTIME_ID)});
  if (before.window != sink.window || before.unwritten_cost <= 0) return;
  const double milliseconds = static_cast<double>(before.unwritten_cost) /
                              static_cast<double>(shared.ticks_per_millisecond);
  sink.write(MeasuredCost{now, static_cast<std::int64_t>(1e6 * milliseconds)});
}

/// Reading the thread's CPU time is a system call, so it is done at most once a millisecond. That
/// still brackets each long call, and each long stretch between two calls.
void note_cpu_time(Sink sink, Stamp now) noexcept {
  if (meter.window != sink.window ||
      raw(now) - raw(meter.cpu_time_read) >=
          shared.ticks_per_millisecond.load(std::memory_order_relaxed))
    write_cpu_time(sink, now);
}

/// `call` is the sink of the call that the thread is entering, if it is entering one.
StackId take_stack(WindowId window, Sink call) noexcept {
  const int programs_errno = errno;
  std::optional<StackId> stack;
  if (const WalkPermit permit; permit) {
    StackTable* table = shared.open_table;
    try {
      if (table != nullptr && table->window() == window) {
        const char* python_state = table->python_state();
        if (call && python_state != nullptr) host_sampler::on_entry(call, *table, python_state);
        stack = table->current(python_state);
      } else {
        stack = StackId::none;
      }
    } catch (const std::exception&) {
      // There was no memory, which is counted below.
    }
  }
  if (!stack) Buffer::count_loss(window, LossCause::stacks);
  errno = programs_errno;
  return stack.value_or(StackId::none);
}

}  // namespace

bool CallStacks::is_wanted_for(std::string_view function) noexcept {
  if (function.starts_with("cl"))
    return function.starts_with("clEnqueue") ||
           has_any(function,
                   {"Finish", "WaitFor", "CreateBuffer", "CreateImage", "SVM", "Program"});
  return has_any(function, {"Launch", "Memcpy", "Memset", "Synchronize", "lloc", "Free", "Prefetch",
                            "MemMap", "MemCreate", "HostRegister", "Load", "Instantiate"});
}

StackId CallStacks::current(WindowId window) noexcept {
  return take_stack(window, {});
}

// The instruction cache is as cold as the data, so the usual path is inlined into one run.
[[gnu::flatten]] void CallStacks::entering(Sink sink, Correlation correlation) noexcept {
  const Stamp began = HostClock::now();
  note_cpu_time(sink, began);
  if (const StackId stack = take_stack(sink.window, sink); stack != StackId::none)
    sink.write(CallStack{sink.source, correlation, stack});
  meter.unwritten_cost += raw(HostClock::now()) - raw(began);
}

[[gnu::flatten]] void CallStacks::returning(Sink sink) noexcept {
  const Stamp now = HostClock::now();
  note_cpu_time(sink, now);
  host_sampler::on_return(now);
}

void CallStacks::sample_threads() {
  if (!are_on()) return;
  const WalkPermit permit;
  if (const StackTable* table = permit ? shared.open_table.load() : nullptr)
    host_sampler::sample(*table);
}

void CallStacks::open(WindowId window, Stacks wanted) {
  close();
  if (wanted == Stacks::off) return;
  const Sink notes{window};
  std::string problem;
  const auto python = wanted != Stacks::native ? PythonInterpreter::find(problem) : std::nullopt;
  if (!problem.empty()) {
    notes.diagnose(
        {"python_unknown", Severity::warning, "core",
         problem + " Its frames are left out of the stacks.",
         "Use a final release of CPython 3.10 to 3.14, in its usual build with the GIL."});
  } else if (!python && wanted == Stacks::python) {
    notes.diagnose({"python_absent", Severity::info, "core",
                    "The process had no Python interpreter, so there are no stacks.",
                    "Set Options::stacks to native or all."});
  }
  const bool with_native = wanted != Stacks::python;
  if (with_native && !load_fast_unwinder()) {
    notes.diagnose(
        {"slow_unwinder", Severity::info, "core",
         "libunwind.so.8 was not found, so each native stack cost several times as much.",
         "Install libunwind8."});
  }
  WalkPermit::guard_forks();
  shared.ticks_per_millisecond = -raw(HostClock::before({}, 1ms));
  shared.open_table = new StackTable(window, with_native, python);
  are_on_ = true;
}

void CallStacks::close() noexcept {
  are_on_ = false;
  const StackTable* table = shared.open_table.exchange(nullptr);
  // A thread that is suspended in a walk may yet use the table, which is then leaked.
  if (table != nullptr && wait_for_zero(shared.walking_threads, 1s)) delete table;
}

}  // namespace gpuprof::core
