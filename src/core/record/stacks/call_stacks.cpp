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

std::atomic<StackTable*> open_table{nullptr};
alignas(64) std::atomic<int> walking_threads{0};
std::atomic<int> forking_threads{0};

[[gnu::tls_model("initial-exec")]] constinit thread_local std::int64_t next_cpu_reading_ns = 0;
[[gnu::tls_model("initial-exec")]] constinit thread_local std::int64_t unwritten_cost_ns = 0;

/// False if the counter is still not 0 after the timeout.
bool wait_for_zero(const std::atomic<int>& counter, std::chrono::nanoseconds timeout) {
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
    for (++walking_threads; forking_threads != 0; ++walking_threads) {
      --walking_threads;
      is_held_ = wait_for_zero(forking_threads, 100ms);
      if (!is_held_) return;
    }
  }
  WalkPermit(const WalkPermit&) = delete;
  WalkPermit& operator=(const WalkPermit&) = delete;
  ~WalkPermit() {
    if (is_held_) --walking_threads;
  }
  explicit operator bool() const { return is_held_; }

  static void guard_forks() {
    run_around_fork(
        [] {
          ++forking_threads;
          wait_for_zero(walking_threads, 1s);
        },
        [] { --forking_threads; }, [] { walking_threads = forking_threads = 0; });
  }

 private:
  bool is_held_ = true;
};

/// Reading the thread's CPU time is a system call, so it is done at most once a millisecond. That
/// still brackets each long call, and each long stretch between two calls.
void note_cpu_time(Sink sink, std::int64_t now_ns) noexcept {
  if (now_ns < next_cpu_reading_ns) return;
  next_cpu_reading_ns = now_ns + 1'000'000;
  const Stamp time = HostClock::now();
  sink.write(ThreadTime{time, read_clock_ns(CLOCK_THREAD_CPUTIME_ID)});
  if (unwritten_cost_ns != 0) sink.write(MeasuredCost{time, std::exchange(unwritten_cost_ns, 0)});
}

/// Calls `before` with the window's table, and then takes the calling thread's stack.
template <class Before>
StackId take_stack(WindowId window, Before&& before) noexcept {
  const int programs_errno = errno;
  std::optional<StackId> stack;
  if (const WalkPermit permit; permit) {
    StackTable* table = open_table;
    try {
      const bool is_open = table != nullptr && table->window() == window;
      if (is_open) before(*table);
      stack = is_open ? table->current() : StackId::none;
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
  return take_stack(window, [](StackTable&) {});
}

void CallStacks::entering(Sink sink, Correlation correlation) noexcept {
  const std::int64_t began_ns = monotonic_ns();
  note_cpu_time(sink, began_ns);
  const StackId stack =
      take_stack(sink.window, [&](StackTable& table) { host_sampler::on_entry(sink, table); });
  if (stack != StackId::none) sink.write(CallStack{sink.source, correlation, stack});
  unwritten_cost_ns += monotonic_ns() - began_ns;
}

void CallStacks::returning(Sink sink) noexcept {
  const std::int64_t now_ns = monotonic_ns();
  note_cpu_time(sink, now_ns);
  host_sampler::on_return(now_ns);
}

void CallStacks::sample_threads() {
  if (!are_on()) return;
  const WalkPermit permit;
  if (const StackTable* table = permit ? open_table.load() : nullptr) host_sampler::sample(*table);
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
  open_table = new StackTable(window, with_native, python);
  are_on_ = true;
}

void CallStacks::close() noexcept {
  are_on_ = false;
  const StackTable* table = open_table.exchange(nullptr);
  // A thread that is suspended in a walk may yet use the table, which is then leaked.
  if (table != nullptr && wait_for_zero(walking_threads, 1s)) delete table;
}

}  // namespace gpuprof::core
