#pragma once

#include <thread>

#include "bench/sample.hpp"

namespace gpuprof::bench {

// The scopes that tell the timed calls of the callable from untimed work in a window.
inline constexpr std::string_view sample_scope = "gpuprof benchmark sample";
inline constexpr std::string_view untimed_scope = "gpuprof benchmark set-up";

/// Runs the user's code, and turns an exception into a failure whose message starts with `title`.
std::optional<Failure> failure_of(const char* title, const std::function<void()>& code);

/// Runs the user's code, and watches for a call that does not return. With a timeout, the code runs
/// on a thread of its own, which is abandoned if the code hangs.
class Caller {
 public:
  /// That thread runs `settings` first, to get the calling thread's current devices.
  Caller(std::string name, std::function<void()> callable, const BenchmarkOptions& options,
         std::vector<std::function<void()>> settings);
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;
  ~Caller();

  // These throw Failure.
  void set_up() { run({true, 1}); }
  void evaluate(std::uint64_t times) { run({false, times}); }

 private:
  struct Job {
    bool is_setup;
    std::uint64_t times;
  };
  struct State;

  void run(Job job);

  std::shared_ptr<State> state_;
  std::optional<std::chrono::milliseconds> timeout_;
  std::thread worker_;
};

}  // namespace gpuprof::bench
