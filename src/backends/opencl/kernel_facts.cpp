#include "backends/opencl/command.hpp"

namespace gpuprof::opencl {
namespace {

struct CacheKey {
  cl_kernel kernel = nullptr;
  cl_device_id device = nullptr;
  core::WindowId window{};  // outside one, the cache is not invalidated
  std::uint64_t generation = 0;

  bool operator==(const CacheKey&) const = default;
};

/// It has no destructor, since other threads may enqueue while the process exits.
struct alignas(64) CacheEntry {
  SpinLock lock;  // whoever finds it locked asks the driver instead
  CacheKey key;
  core::MaybeCount local_memory_bytes;
  std::size_t name_size = 0;
  std::array<char, 128> name{};
};

constexpr int cache_bits = 7;
std::array<CacheEntry, 1 << cache_bits> cache;
std::atomic<std::uint64_t> current_generation{0};

}  // namespace

void describe_kernel(Command& command, cl_kernel kernel) {
  const CacheKey key{kernel, command.queue.own_device, command.window,
                     current_generation.load(std::memory_order_relaxed)};
  CacheEntry& entry =
      cache[reinterpret_cast<std::uintptr_t>(kernel) * 0x9e3779b97f4a7c15U >> (64 - cache_bits)];
  const std::unique_lock locked(entry.lock, std::try_to_lock);
  if (locked && entry.key == key) {
    command.name.append(entry.name.data(), entry.name_size);
    command.config.local_memory_bytes = entry.local_memory_bytes;
    return;
  }

  const Dispatch& cl = *command.cl;
  command.name = text_info(cl.clGetKernelInfo, kernel, cl_kernel_info{CL_KERNEL_FUNCTION_NAME});
  command.config.local_memory_bytes =
      info<cl_ulong>(cl.clGetKernelWorkGroupInfo, kernel, key.device,
                     cl_kernel_work_group_info{CL_KERNEL_LOCAL_MEM_SIZE});
  if (!locked || command.name.empty() || command.name.size() > entry.name.size()) return;
  entry.key = key;
  entry.local_memory_bytes = command.config.local_memory_bytes;
  entry.name_size = command.name.copy(entry.name.data(), entry.name.size());
}

// Relaxed: a program orders a kernel's change before its next launch, and the driver's allocator a
// release before the reuse of its address.
void invalidate_kernel_cache() noexcept {
  current_generation.fetch_add(1, std::memory_order_relaxed);
}

}  // namespace gpuprof::opencl
