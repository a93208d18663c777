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

  // Only for a call that succeeded, since its pointers are followed.
  void describe_kernel(core::WindowId window, Returned& returned) const;
  std::optional<core::Allocation> allocation() const;

 private:
  template <class T>
  std::optional<T> get(Argument argument) const {
    const auto offset = layout_.offsets.find(argument);
    if (offset == layout_.offsets.end()) return std::nullopt;
    T value{};
    std::memcpy(&value, block_ + offset->second, sizeof value);
    return value;
  }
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
