#pragma once

#include <array>
#include <atomic>

#include "backends/cuda/cupti_library.hpp"
#include "base/threads.hpp"

namespace gpuprof::cuda {

/// Enables and disables CUPTI's callbacks for one API function.
///
/// An enabled callback adds up to 300 ns to each call, so it is disabled once nothing needs it. But
/// if a thread is inside the function just then, CUPTI misses its return, and gives all its later
/// calls and kernels one correlation id (seen with 13.0 Update 1). So a callback is disabled only
/// by a thread that is returning from the function, while no other is inside it or about to be.
class CallbackSwitch {
 public:
  /// The reasons for a callback to be enabled, as bits.
  enum Need : unsigned { always = 1, for_recording = 2, for_counters = 4, for_detaching = 8 };

  CallbackSwitch(const Cupti& cupti, CUpti_CallbackDomain domain, CUpti_CallbackId id)
      : cupti_(cupti), domain_(domain), id_(id) {}

  /// Enables the callback for a new subscriber, with no need for it yet.
  void subscribe(CUpti_SubscriberHandle subscriber);

  void add_need(Need need);
  /// The callback stays enabled until the function has been called a few more times.
  void drop_need(Need need) { needs_ &= ~unsigned{need}; }

  /// Call these from the function's two callbacks. The second must follow the first.
  void entered(ThreadId thread);
  void returning(ThreadId thread);

 private:
  [[gnu::cold, gnu::noinline]] void enable();
  [[gnu::cold, gnu::noinline]] void try_to_disable(ThreadId thread);

  std::atomic<unsigned> needs_{0};
  std::atomic<bool> enabled_{false};
  std::atomic<int> threads_inside_{0};
  std::array<std::atomic<ThreadId>, 8> recent_callers_{};
  std::atomic<unsigned> needless_calls_{0};
  std::atomic<std::int64_t> next_try_ns_{0};
  const Cupti& cupti_;
  CUpti_CallbackDomain domain_;
  CUpti_CallbackId id_;
  CUpti_SubscriberHandle subscriber_ = nullptr;
};

}  // namespace gpuprof::cuda
