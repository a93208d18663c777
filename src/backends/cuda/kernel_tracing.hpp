#pragma once

#include <atomic>
#include <thread>

#include "backends/cuda/cupti_library.hpp"

namespace gpuprof::cuda {

/// Switches the tracing of kernels. A graph that is traced, and later launched untraced, destroys
/// its context when it is launched after cuptiFinalize (seen with 13.0). So once a graph has been
/// launched, tracing stays on until CUPTI is detached.
class KernelTracing {
 public:
  CUptiResult switch_on(const Cupti& cupti) {
    state_ = State::on;
    return cupti.enable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  }

  void switch_off(const Cupti& cupti) {
    // Before 13.0 Update 1, disabling waits for the device without a deadline, and can deadlock.
    if (cupti.version < cupti_version::v13_0_update_1 || saw_graph_) return;
    state_ = State::going_off;
    if (saw_graph_) {
      state_ = State::on;
      return;
    }
    cupti.disable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    state_ = State::off;
    has_been_off_ = true;
  }

  /// From any thread, before and after each launch of a graph.
  void note_graph_launch() {
    if (!saw_graph_) saw_graph_ = true;
    const std::thread::id self = std::this_thread::get_id();
    if (std::thread::id first{};
        launcher_ != self && !several_launchers_ && !launcher_.compare_exchange_strong(first, self))
      several_launchers_ = true;
    if (state_ == State::going_off)
      tainted_ = true;  // it may have been traced, and the next will not be
  }

  /// With 12.9, and neither 12.6 nor 13, a flush while several threads launch graphs can leave
  /// records unfinished for good, or destroy the context.
  bool flushing_is_hazardous(const Cupti& cupti) const {
    return several_launchers_ && cupti.version >= cupti_version::v12_9 &&
           cupti.version < cupti_version::v13_0;
  }

  bool on() const { return state_ != State::off; }
  bool has_been_off() const { return has_been_off_; }
  bool finalising_is_safe() const { return !tainted_; }

  void reset() {
    state_ = State::off;
    has_been_off_ = saw_graph_ = tainted_ = several_launchers_ = false;
    launcher_ = std::thread::id{};
  }

 private:
  enum class State { off, on, going_off };
  std::atomic<State> state_{State::off};
  std::atomic<bool> has_been_off_{false};
  std::atomic<bool> saw_graph_{false};
  std::atomic<bool> tainted_{false};
  std::atomic<std::thread::id> launcher_{};
  std::atomic<bool> several_launchers_{false};
};

}  // namespace gpuprof::cuda
