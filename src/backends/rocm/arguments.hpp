#pragma once

#include <cstring>

#include "backends/rocm/hook.hpp"

namespace gpuprof::rocm {

/// The arguments of one call, in the hook's block. Each method may call the runtime, so the hook
/// must not be tracing this thread's nested calls.
class Arguments {
 public:
  Arguments(const Hip& hip, const Runtime& runtime, const CallLayout& layout, const void* block)
      : hip_(hip), runtime_(runtime), layout_(layout), block_(static_cast<const char*>(block)) {}

  Entered entered(std::uint64_t correlation) const;

  void* stream_handle() const { return get<void*>(Argument::stream).value_or(nullptr); }

  // Only for a call that has not failed, since its pointers are followed.
  /// The resources are left out if the thread has an error that a query of ours could replace.
  void describe_kernel(core::WindowId window, bool has_error, Returned& returned) const;
  std::optional<core::Allocation> allocation() const;

 private:
  template <class T>
  std::optional<T> get(Argument argument) const {
    const char* place = find(argument);
    if (place == nullptr) return std::nullopt;
    T value{};
    std::memcpy(&value, place, sizeof value);
    return value;
  }
  /// Null if the call has no such argument.
  const char* find(Argument argument) const;
  std::optional<Dim3> size(Argument argument) const;
  Stream stream() const;
  /// A kernel's registers and static shared bytes, or -1.
  std::pair<int, int> query_resources(const void* function) const;

  const Hip& hip_;
  const Runtime& runtime_;
  const CallLayout& layout_;
  const char* block_;
};

}  // namespace gpuprof::rocm
