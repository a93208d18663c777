// The real functions behind our hooks. gpuprof calls them directly, so its calls are not recorded.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#include <array>
#include <atomic>
#include <cstdint>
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

/// The driver's table, to which the first word of every valid handle points.
inline Dispatch* driver_table(const void* handle) {
  return *static_cast<Dispatch* const*>(handle);
}

/// Since cl_khr_icd 2.0, a driver may tag its table and leave it empty. The handle's second word
/// then belongs to the loader, and Khronos's and ocl-icd point it to a table of their own.
/// Null for a driver without the tag.
inline Dispatch* loader_table(const void* handle) {
  constexpr std::uintptr_t tag = 0x4f50454e434c3331;  // CL_ICD2_TAG_KHR, which older headers lack
  const bool tagged =
      reinterpret_cast<std::uintptr_t>(driver_table(handle)->clGetPlatformIDs) == tag;
  return tagged ? static_cast<Dispatch* const*>(handle)[1] : nullptr;
}

/// Copies of tables as they were before hooking: the loader's, or one for each patched driver.
class NextTables {
 public:
  static constexpr std::size_t capacity = 8;

  /// `owner` is the patched table, or null for a layer. Returns the slot, or nothing if full.
  /// One call at a time.
  static std::optional<std::size_t> add(const Dispatch* owner, const Dispatch& functions) {
    const std::size_t slot = count.load();
    if (slot == capacity) return std::nullopt;
    slots[slot] = {owner, functions};
    count.store(slot + 1);
    return slot;
  }

  static const Dispatch& at(std::size_t slot) { return slots[slot].functions; }

  /// For a layer whose loader shuts down. Other threads may be reading the entries.
  static Dispatch& of_layer() { return slots[0].functions; }

  /// The copy of a patched table, or null.
  static const Dispatch* copy_of(const Dispatch* table) {
    const std::size_t known = table != nullptr ? count.load(std::memory_order_acquire) : 0;
    for (std::size_t slot = 0; slot < known; ++slot) {
      if (slots[slot].owner == table) return &slots[slot].functions;
    }
    return nullptr;
  }

  /// For a valid handle or, behind a layer, any value. Without hooks, any entry may be null.
  static const Dispatch& of(const void* handle) {
    const std::size_t known = count.load(std::memory_order_acquire);
    if (known != 0 && slots[0].owner == nullptr) return slots[0].functions;
    const Dispatch* copy = copy_of(loader_table(handle));
    if (copy == nullptr) copy = copy_of(driver_table(handle));
    return copy != nullptr ? *copy : *driver_table(handle);
  }

  /// Whether calls on this valid handle pass through our hooks.
  static bool hooks(const void* handle) { return &of(handle) != driver_table(handle); }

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
  if (query == nullptr || query(keys..., 0, nullptr, &size) != CL_SUCCESS || size == 0) return {};
  std::string result(size - 1, '\0');
  if (query(keys..., size, result.data(), nullptr) != CL_SUCCESS) return {};
  result.resize(std::char_traits<char>::length(result.c_str()));
  return result;
}

}  // namespace gpuprof::opencl
