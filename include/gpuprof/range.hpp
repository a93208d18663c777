// Regions that do not fit one block on one thread.
#pragma once

#include <gpuprof/scope.hpp>

#include <string_view>
#include <utility>

namespace gpuprof {

namespace detail {
GPUPROF_API RangeHandle begin_range(std::string_view name) noexcept;
GPUPROF_API void end_range(RangeHandle range) noexcept;
}  // namespace detail

/// A scope that may end on another thread, nested under the scope in which it began.
/// Work belongs to it only inside GPUPROF_JOIN(range.handle()), on the first thread too.
class Range {
 public:
  Range() noexcept = default;
  explicit Range(std::string_view name) noexcept : handle_(detail::begin_range(name)) {}
  Range(Range&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  Range& operator=(Range&& other) noexcept {
    if (this != &other) {
      end();
      handle_ = std::exchange(other.handle_, {});
    }
    return *this;
  }
  ~Range() { end(); }

  RangeHandle handle() const noexcept { return handle_; }

  /// Ends the range now. Later calls do nothing.
  void end() noexcept { detail::end_range(std::exchange(handle_, {})); }

 private:
  RangeHandle handle_;
};

/// Names the calling thread in this and every later profile. The default is the system's name.
GPUPROF_API void set_thread_name(std::string_view name) noexcept;

}  // namespace gpuprof
