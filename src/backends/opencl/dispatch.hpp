// The real functions behind our hooks. gpuprof calls them directly, so its calls are not recorded.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#include <array>
#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

namespace gpuprof::opencl {

using Dispatch = cl_icd_dispatch;

/// Unlike a mutex, its holder may try to lock it again, and a forked child may unlock it.
class SpinLock {
 public:
  void lock() {
    while (!try_lock()) std::this_thread::yield();
  }
  bool try_lock() { return !locked_.test_and_set(std::memory_order_acquire); }
  void unlock() { locked_.clear(std::memory_order_release); }

 private:
  std::atomic_flag locked_;
};

/// Copies of tables as they were before hooking: the loader's, or one for each patched driver.
class NextTables {
 public:
  static constexpr std::size_t capacity = 8;

  /// `owner` is the driver's table, or null for a layer. Returns the slot, or nothing if full.
  /// One call at a time.
  static std::optional<std::size_t> add(const Dispatch* owner, const Dispatch& functions) {
    const std::size_t slot = count.load();
    if (slot == capacity) return std::nullopt;
    slots[slot] = {owner, functions};
    count.store(slot + 1);
    return slot;
  }

  static const Dispatch& at(std::size_t slot) { return slots[slot].functions; }

  /// For a valid handle or, behind a layer, any value.
  static const Dispatch& of(const void* handle) {
    const std::size_t known = count.load(std::memory_order_acquire);
    if (known != 0 && slots[0].owner == nullptr) return slots[0].functions;
    // Every object starts with a pointer to its driver's table.
    const Dispatch* table = *static_cast<const Dispatch* const*>(handle);
    for (std::size_t slot = 0; slot < known; ++slot) {
      if (slots[slot].owner == table) return slots[slot].functions;
    }
    return *table;
  }

  /// Whether calls on this valid handle pass through our hooks.
  static bool hooks(const void* handle) {
    return &of(handle) != *static_cast<const Dispatch* const*>(handle);
  }

 private:
  struct Slot {
    const Dispatch* owner;
    Dispatch functions;
  };
  static inline std::array<Slot, capacity> slots{};
  static inline std::atomic<std::size_t> count{0};
};

/// One fixed-size answer of a clGet...Info function; `keys` end with the parameter's name.
template <class T, class Query, class... Keys>
std::optional<T> info(Query query, Keys... keys) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a handle
  if (query == nullptr || query(keys..., sizeof(T), &value, nullptr) != CL_SUCCESS)
    return std::nullopt;
  return value;
}

/// The same for a string, which is empty on failure.
template <class Query, class... Keys>
std::string text_info(Query query, Keys... keys) {
  std::size_t size = 0;
  // The size first: a buffer that is too small would reach the application's error callback.
  if (query(keys..., 0, nullptr, &size) != CL_SUCCESS || size == 0) return {};
  std::string result(size - 1, '\0');
  if (query(keys..., size, result.data(), nullptr) != CL_SUCCESS) return {};
  result.resize(std::char_traits<char>::length(result.c_str()));
  return result;
}

}  // namespace gpuprof::opencl
