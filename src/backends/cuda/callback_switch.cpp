#include "backends/cuda/callback_switch.hpp"

#include <algorithm>
#include <mutex>

#include "base/clock.hpp"
#include "base/raw.hpp"

namespace gpuprof::cuda {
namespace {

/// CUPTI leaves it to its subscriber to make one such change at a time.
std::mutex switching;

}  // namespace

void CallbackSwitch::subscribe(CUpti_SubscriberHandle subscriber) {
  subscriber_ = subscriber;
  needs_ = 0;
  threads_inside_ = 0;
  next_try_ns_ = 0;
  enabled_ = false;
  enable();
}

void CallbackSwitch::add_need(Need need) {
  needs_ |= need;
  if (needless_calls_ != 0) needless_calls_ = 0;
  if (!enabled_) enable();
}

void CallbackSwitch::enable() {
  const std::lock_guard lock(switching);
  if (!enabled_.exchange(true)) cupti_.enable_callback(1, subscriber_, domain_, id_);
}

void CallbackSwitch::entered(ThreadId thread) {
  // This writes the count and then reads the flag, and try_to_disable does the reverse. So if the
  // two overlap, either it gives up, or this enables the callback again before the return.
  ++threads_inside_;
  if (!enabled_) enable();
  if (std::ranges::any_of(recent_callers_, [&](ThreadId caller) { return caller == thread; }))
    return;
  for (std::atomic<ThreadId>& caller : recent_callers_) {
    if (ThreadId none{}; caller.compare_exchange_strong(none, thread)) return;
  }
  recent_callers_[raw(thread) % recent_callers_.size()] = thread;
}

void CallbackSwitch::returning(ThreadId thread) {
  // A function that is seldom called costs little, and another window may follow at once.
  constexpr unsigned calls_between_tries = 32;
  --threads_inside_;
  if (needs_ == 0 && ++needless_calls_ % calls_between_tries == 0 && monotonic_ns() >= next_try_ns_)
    try_to_disable(thread);
}

void CallbackSwitch::try_to_disable(ThreadId thread) {
  // A thread that has entered CUPTI, but not yet reached our callback, is not counted as inside.
  // One that sleeps cannot be there, and one that has not called for a while is most unlikely to.
  const auto may_be_entering = [&](ThreadId other) {
    return other != ThreadId::none && other != thread && may_be_running(other);
  };
  if (std::ranges::any_of(recent_callers_, may_be_entering)) {
    constexpr std::int64_t recent_ns = 100'000'000;
    next_try_ns_ = monotonic_ns() + recent_ns;
    for (std::atomic<ThreadId>& caller : recent_callers_) caller = ThreadId::none;
    return;
  }
  const std::unique_lock lock(switching, std::try_to_lock);
  if (!lock || !enabled_.exchange(false)) return;
  if (threads_inside_ != 0 || needs_ != 0) {
    enabled_ = true;
  } else {
    cupti_.enable_callback(0, subscriber_, domain_, id_);
  }
}

}  // namespace gpuprof::cuda
