#include "core/record/stacks/host_sampler.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "base/library_call.hpp"
#include "base/process_state.hpp"
#include "core/record/host_clock.hpp"

namespace gpuprof::core::host_sampler {
namespace {

constexpr std::chrono::milliseconds shortest_stretch{2};
constexpr Stamp inside_a_call{std::numeric_limits<std::int64_t>::max()};
constexpr std::size_t max_samples = 64;  // of one stretch

struct FrameSample {
  Stamp time;
  std::vector<PythonFrame> frames;  // the innermost first
};

struct alignas(64) WatchedThread {
  std::atomic<const void*> owner{nullptr};
  std::atomic<WindowId> window{};
  std::atomic<const char*> state{nullptr};
  std::atomic<Stamp> returned{};
  std::atomic<bool> has_samples{false};

  std::mutex mutex;  // for the rest; the program's threads only try it
  Stamp stretch{};   // the `returned` that the samples follow
  std::vector<FrameSample> samples;
  std::uint64_t ticks = 0;
  std::uint64_t stride = 1;
};

ProcessState<std::array<WatchedThread, max_threads>> watched_threads;

// Its address also stands for the thread.
[[gnu::tls_model("initial-exec")]] constinit thread_local WatchedThread* own_place = nullptr;

bool has_own_place() {
  return own_place != nullptr && own_place->owner.load(std::memory_order_relaxed) == &own_place;
}

[[gnu::noinline]] void claim_place(WindowId window) {
  const LibraryCall library_call;
  auto& threads = watched_threads.get();
  const auto is_own = [](const WatchedThread& one) { return one.owner == &own_place; };
  own_place = std::ranges::find_if(threads, is_own);
  if (own_place == threads.end())
    own_place = std::ranges::min_element(threads, {}, [window](const WatchedThread& one) {
      return std::pair(one.window == window, one.returned.load());
    });
  own_place->owner = &own_place;
  own_place->returned = inside_a_call;
  own_place->window = window;
}

[[gnu::noinline]] void record_samples(Sink sink, StackTable& table, Stamp stretch) {
  const LibraryCall library_call;
  std::vector<FrameSample> samples;
  if (const std::unique_lock lock(own_place->mutex, std::try_to_lock); lock) {
    own_place->has_samples = false;
    if (own_place->stretch == stretch) samples.swap(own_place->samples);
  }
  const PythonInterpreter& python = *table.python();
  std::vector<PythonFrame> live(max_python_depth);
  live.resize(python.walk(own_place->state, live));
  for (const FrameSample& sample : samples) {
    std::size_t shared = 0;
    for (; shared < std::min(live.size(), sample.frames.size()); ++shared) {
      const PythonFrame& frame = sample.frames[sample.frames.size() - 1 - shared];
      if (frame.code != live[live.size() - 1 - shared].code || !python.has_instruction(frame))
        break;
    }
    if (const auto stack = table.intern(std::span(sample.frames).last(shared));
        stack && shared != 0)
      sink.write(StackSample{sample.time, *stack});
  }
}

/// A long stretch keeps evenly spaced samples: when they are too many, every other one goes.
void add_sample(WatchedThread& thread, const PythonInterpreter& python, Stamp stretch) {
  const std::lock_guard lock(thread.mutex);
  if (std::exchange(thread.stretch, stretch) != stretch) {
    thread.samples.clear();
    thread.ticks = 0;
    thread.stride = 1;
  }
  if (thread.ticks++ % thread.stride != 0) return;
  std::array<PythonFrame, max_python_depth> room{};
  const Stamp time = HostClock::now();
  const auto frames = std::span(room).first(python.walk_other(thread.state, room));
  if (frames.empty()) return;
  if (thread.samples.size() == max_samples) {
    for (std::size_t kept = 1; kept < max_samples / 2; ++kept)
      thread.samples[kept] = std::move(thread.samples[2 * kept]);
    thread.samples.resize(max_samples / 2);
    thread.stride *= 2;
  }
  thread.samples.push_back({time, {frames.begin(), frames.end()}});
  thread.has_samples = true;
}

}  // namespace

void on_entry(Sink sink, StackTable& table, const char* python_state) {
  const bool is_known =
      has_own_place() && own_place->window.load(std::memory_order_relaxed) == sink.window;
  if (!is_known) claim_place(sink.window);
  const Stamp stretch = own_place->returned.load(std::memory_order_relaxed);
  own_place->returned.store(inside_a_call, std::memory_order_relaxed);
  own_place->state.store(python_state, std::memory_order_relaxed);
  if (is_known && own_place->has_samples.load(std::memory_order_relaxed))
    record_samples(sink, table, stretch);
}

void on_return(Stamp now) noexcept {
  if (has_own_place()) own_place->returned.store(now, std::memory_order_relaxed);
}

void sample(const StackTable& table) {
  if (!table.python()) return;
  const Stamp latest = HostClock::before(HostClock::now(), shortest_stretch);
  for (WatchedThread& thread : watched_threads.get()) {
    if (const Stamp stretch = thread.returned; thread.window == table.window() && stretch < latest)
      add_sample(thread, *table.python(), stretch);
  }
}

}  // namespace gpuprof::core::host_sampler
