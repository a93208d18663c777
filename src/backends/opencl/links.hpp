#pragma once

#include <algorithm>
#include <functional>
#include <tuple>

#include "backends/opencl/dispatch.hpp"
#include "backends/opencl/recorder.hpp"

namespace gpuprof::opencl {

/// An enqueue's wait list and the event that the application asks for. Make it before the call.
class Links {
 public:
  template <class... Args>
  explicit Links(Args... args) {
    const std::tuple<Args...> arguments(args...);
    if constexpr (constexpr auto at = position_of<const cl_event*, Args...>();
                  at < sizeof...(Args)) {
      count_ = std::get<at - 1>(arguments);
      list_ = std::get<at>(arguments);
    }
    if constexpr (position_of<cl_event*, Args...>() < sizeof...(Args))
      result_ = std::get<cl_event*>(arguments);
    // A chain of commands often passes one variable as both.
    if (list_ != nullptr && !std::less<const cl_event*>{}(result_, list_) &&
        std::less<const cl_event*>{}(result_, list_ + count_)) {
      overwritten_ = *result_;
    }
  }

  /// Once the call has succeeded.
  void record(const CallRecord& call, std::uint64_t stream) const {
    for (const cl_event* entry = list_; entry != list_ + count_; ++entry) {
      call.wait(WaitKind::stream_for_event, stream, entry == result_ ? overwritten_ : *entry);
    }
    if (result_ != nullptr) call.signal(*result_, stream);
  }

 private:
  template <class T, class... Args>
  static constexpr std::size_t position_of() {
    constexpr std::array<bool, sizeof...(Args)> matches{std::is_same_v<T, Args>...};
    return static_cast<std::size_t>(std::ranges::find(matches, true) - matches.begin());
  }

  cl_uint count_ = 0;
  const cl_event* list_ = nullptr;
  cl_event* result_ = nullptr;
  cl_event overwritten_ = nullptr;
};

}  // namespace gpuprof::opencl
