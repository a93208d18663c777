#include "bench/caller.hpp"

#include <gpuprof/scope.hpp>

#include <cxxabi.h>

#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <mutex>

#include "base/escape.hpp"
#include "base/threads.hpp"

namespace gpuprof::bench {
namespace {

using namespace std::chrono_literals;

constexpr auto warn_after = 10s;

const char* title_of(bool is_setup) {
  return is_setup ? "The set-up" : "The callable";
}

}  // namespace

std::optional<Failure> failure_of(const char* title, const std::function<void()>& code) {
  try {
    code();
    return std::nullopt;
  } catch (const abi::__forced_unwind&) {
    throw;  // the thread is being cancelled
  } catch (const std::exception& error) {
    return Failure{Status::threw, std::string(title) + " threw an exception: " + error.what(),
                   std::current_exception()};
  } catch (...) {
    return Failure{Status::threw,
                   std::string(title) + " threw something that is no std::exception.",
                   std::current_exception()};
  }
}

struct Caller::State {
  std::function<void()> callable;
  std::function<void()> setup;
  std::atomic<std::uint64_t> steps{0};  // odd inside a call
  std::atomic<bool> over{false};

  std::mutex mutex;
  std::condition_variable changed;
  std::optional<Job> job;  // until the worker has done it
  std::optional<Failure> failure;

  void step() { steps.store(steps.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed); }

  std::optional<Failure> perform(Job what) {
    return failure_of(title_of(what.is_setup), [&] {
      GPUPROF_SCOPE(what.is_setup ? untimed_scope : sample_scope);
      const std::function<void()>& code = what.is_setup ? setup : callable;
      for (std::uint64_t done = 0; done < what.times && !over; ++done) {
        step();
        code();
        step();
      }
    });
  }

  void serve() {
    std::unique_lock lock(mutex);
    for (;;) {
      changed.wait(lock, [&] { return job || over; });
      if (over) return;
      const Job next = *job;
      lock.unlock();
      std::optional<Failure> outcome = perform(next);
      lock.lock();
      failure = std::move(outcome);
      job.reset();
      changed.notify_all();
    }
  }

  /// Waits until `done`. False if one call took longer than `timeout` first.
  template <class Done>
  bool watch(std::chrono::milliseconds timeout, Done done) {
    std::unique_lock lock(mutex);
    std::uint64_t seen = steps;
    auto since = std::chrono::steady_clock::now();
    while (!changed.wait_for(lock, std::clamp<std::chrono::milliseconds>(timeout / 8, 1ms, 250ms),
                             done)) {
      const auto now = std::chrono::steady_clock::now();
      if (const std::uint64_t latest = steps;
          std::exchange(seen, latest) != latest || latest % 2 == 0)
        since = now;
      if (std::chrono::duration_cast<std::chrono::milliseconds>(now - since) >= timeout)
        return false;
    }
    return true;
  }

  void end() {
    const std::lock_guard lock(mutex);
    over = true;
    changed.notify_all();
  }
};

Caller::Caller(std::string name, std::function<void()> callable, const BenchmarkOptions& options,
               std::vector<std::function<void()>> settings)
    : state_(std::make_shared<State>()), timeout_(options.timeout) {
  state_->callable = std::move(callable);
  state_->setup = options.setup;
  if (timeout_) {
    // Not start_thread: the API calls of gpuprof's own threads are never recorded.
    worker_ = std::thread([state = state_, settings = std::move(settings)] {
      for (const auto& setting : settings) setting();
      state->serve();
    });
  } else if (options.progress) {
    start_thread("watch", [state = state_, name = std::move(name)] {
      if (state->watch(warn_after, [&] { return state->over.load(); })) return;
      std::fprintf(stderr,
                   "\ngpuprof: a call in the benchmark \"%s\" has not returned after 10 s. To give "
                   "up on such calls, set BenchmarkOptions::timeout.\n",
                   printable(name).c_str());
    });
  }
}

Caller::~Caller() {
  const bool left_behind = state_->over;
  state_->end();
  if (worker_.joinable()) worker_.join();
  if (left_behind) return;
  // Destroy the user's functions on this thread, not on whichever releases the state last.
  state_->callable = nullptr;
  state_->setup = nullptr;
}

void Caller::run(Job job) {
  std::optional<Failure> failure;
  if (!timeout_) {
    failure = state_->perform(job);
  } else {
    {
      const std::lock_guard lock(state_->mutex);
      state_->job = job;
    }
    state_->changed.notify_all();
    if (!state_->watch(*timeout_, [&] { return !state_->job; })) {
      state_->end();
      worker_.detach();
      throw Failure{Status::timed_out,
                    title_of(job.is_setup) +
                        (" did not return within " + std::to_string(timeout_->count())) +
                        " ms, and was left running on its thread. Look for a kernel or a wait that "
                        "never ends, or raise BenchmarkOptions::timeout."};
    }
    failure = std::move(state_->failure);
  }
  if (failure) throw Failure(std::move(*failure));
}

}  // namespace gpuprof::bench
