// Memory pools, which are all the host's memory, and the copy engines.
#include <sys/mman.h>

#include <atomic>
#include <map>
#include <mutex>

#include "simulated_hsa/machine.hpp"

using namespace simulated_hsa;

namespace {

enum PoolKind { fine, arguments, coarse, group, pool_kinds };

hsa_amd_memory_pool_t pool_of(int device, PoolKind kind) {
  return {agent_of(device).handle * pool_kinds + kind};
}
int device_of(hsa_amd_memory_pool_t pool) {
  return simulated_hsa::device_of(hsa_agent_t{pool.handle / pool_kinds});
}
PoolKind kind_of(hsa_amd_memory_pool_t pool) {
  return static_cast<PoolKind>(pool.handle % pool_kinds);
}

struct Block {
  char* start = nullptr;
  std::size_t bytes = 0;
  int device = host;
};

class Blocks {
 public:
  void add(const Block& block) {
    const std::lock_guard lock(mutex_);
    by_end_[block.start + block.bytes] = block;
  }
  /// Of no bytes if there is none.
  Block holding(const void* address, bool remove = false) {
    const std::lock_guard lock(mutex_);
    const auto found = by_end_.upper_bound(static_cast<const char*>(address));
    if (found == by_end_.end() || std::less<>()(address, found->second.start)) return {};
    return remove ? by_end_.extract(found).mapped() : found->second;
  }

 private:
  std::mutex mutex_;
  std::map<const char*, Block> by_end_;
};

std::atomic<bool> copies_are_profiled{false};

Blocks& blocks() {
  static auto* const all = new Blocks;
  return *all;
}

}  // namespace

int simulated_hsa::owner_of(const void* address) {
  return blocks().holding(address).device;
}

// The headers of ROCm 6 lack this one.
extern "C" hsa_status_t hsa_amd_memory_get_preferred_copy_engine(hsa_agent_t, hsa_agent_t,
                                                                 std::uint32_t*);

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

hsa_status_t hsa_amd_agent_iterate_memory_pools(hsa_agent_t agent,
                                                hsa_status_t (*visit)(hsa_amd_memory_pool_t, void*),
                                                void* data) {
  const int device = simulated_hsa::device_of(agent);
  for (const PoolKind kind :
       device == host ? std::vector{fine, arguments, coarse} : std::vector{coarse, group})
    visit(pool_of(device, kind), data);
  return ok;
}

hsa_status_t hsa_amd_memory_pool_get_info(hsa_amd_memory_pool_t pool,
                                          hsa_amd_memory_pool_info_t key, void* out) {
  const PoolKind kind = kind_of(pool);
  if (key == HSA_AMD_MEMORY_POOL_INFO_SEGMENT)
    return answer(out, kind == group ? HSA_AMD_SEGMENT_GROUP : HSA_AMD_SEGMENT_GLOBAL);
  if (key == HSA_AMD_MEMORY_POOL_INFO_SIZE)
    return answer(out, kind == group ? std::size_t{64} << 10 : std::size_t{8} << 30);
  if (key != HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS)
    return answer(out, std::size_t{4096});  // granules and alignments
  std::uint32_t flags = kind == coarse ? HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED
                                       : HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED;
  if (kind == arguments) flags |= HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT;
  return answer(out, flags);
}

hsa_status_t hsa_amd_agent_memory_pool_get_info(hsa_agent_t agent, hsa_amd_memory_pool_t pool,
                                                hsa_amd_agent_memory_pool_info_t key, void* out) {
  if (key == HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS) return answer(out, std::uint32_t{1});
  if (key == HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS) {
    const int asking = simulated_hsa::device_of(agent);
    const int owner = device_of(pool);
    return answer(out, asking == owner || owner == host
                           ? HSA_AMD_MEMORY_POOL_ACCESS_ALLOWED_BY_DEFAULT
                       : asking == host ? HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED
                                        : HSA_AMD_MEMORY_POOL_ACCESS_DISALLOWED_BY_DEFAULT);
  }
  hsa_amd_memory_pool_link_info_t link{};
  link.link_type = HSA_AMD_LINK_INFO_TYPE_PCIE;
  link.atomic_support_32bit = link.atomic_support_64bit = true;
  link.numa_distance = 20;
  return answer(out, link);
}

hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t pool, std::size_t bytes,
                                          std::uint32_t, void** out) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
  blocks().add({static_cast<char*>(start), bytes, device_of(pool)});
  return answer(out, start);
}

hsa_status_t hsa_amd_memory_pool_free(void* start) {
  if (const Block block = blocks().holding(start, true); block.bytes != 0)
    munmap(block.start, block.bytes);
  return ok;
}

hsa_status_t hsa_amd_pointer_info(const void* address, hsa_amd_pointer_info_t* out,
                                  void* (*)(std::size_t), std::uint32_t*, hsa_agent_t**) {
  const Block block = blocks().holding(address);
  const hsa_amd_pointer_info_t info{
      out->size,
      block.bytes != 0 ? HSA_EXT_POINTER_TYPE_HSA : HSA_EXT_POINTER_TYPE_UNKNOWN,
      block.start,
      block.start,
      block.bytes,
      nullptr,
      agent_of(block.device)};
  std::memcpy(out, &info, std::min<std::size_t>(info.size, sizeof info));
  return ok;
}

hsa_status_t hsa_amd_agents_allow_access(std::uint32_t, const hsa_agent_t*, const std::uint32_t*,
                                         const void*) {
  return ok;
}

hsa_status_t hsa_amd_memory_lock_to_pool(void* start, std::size_t, hsa_agent_t*, int,
                                         hsa_amd_memory_pool_t, std::uint32_t, void** out) {
  return answer(out, start);
}

hsa_status_t hsa_amd_memory_unlock(void*) {
  return ok;
}

hsa_status_t hsa_memory_copy(void* to, const void* from, std::size_t bytes) {
  std::memcpy(to, from, bytes);
  return ok;
}

hsa_status_t hsa_amd_memory_copy_engine_status(hsa_agent_t, hsa_agent_t, std::uint32_t* idle) {
  return answer(idle, std::uint32_t{3});
}

hsa_status_t hsa_amd_memory_get_preferred_copy_engine(hsa_agent_t, hsa_agent_t,
                                                      std::uint32_t* mask) {
  return answer(mask, std::uint32_t{1});
}

hsa_status_t hsa_amd_profiling_async_copy_enable(bool enabled) {
  copies_are_profiled = enabled;
  return ok;
}

hsa_status_t hsa_amd_memory_async_copy(void* to, hsa_agent_t, const void* from, hsa_agent_t,
                                       std::size_t bytes, std::uint32_t count,
                                       const hsa_signal_t* after, hsa_signal_t done) {
  // An engine works in order, and the runtime counts on that.
  static std::atomic<std::uint64_t> submitted{0};
  if (copies_are_profiled) state_of(done).start_ts = state_of(done).end_ts = 0;
  static std::atomic<std::uint64_t> finished{0};
  std::thread([=, awaited = std::vector(after, after + count), turn = submitted++] {
    wait_until([&] { return finished == turn; });
    for (const hsa_signal_t signal : awaited) wait_until([&] { return value_of(signal) <= 0; });
    Entry entry{.kind = "copy",
                .start_ns = now_ns(),
                .bytes = bytes,
                .from = owner_of(from),
                .to = owner_of(to)};
    entry.device = entry.from != host ? entry.from : entry.to;
    std::memcpy(to, from, bytes);
    complete(entry, done, copies_are_profiled);
    ++finished;
  }).detach();
  return ok;
}

hsa_status_t hsa_amd_memory_async_copy_on_engine(void* to, hsa_agent_t to_agent, const void* from,
                                                 hsa_agent_t from_agent, std::size_t bytes,
                                                 std::uint32_t count, const hsa_signal_t* after,
                                                 hsa_signal_t done, hsa_amd_sdma_engine_id_t,
                                                 bool) {
  return hsa_amd_memory_async_copy(to, to_agent, from, from_agent, bytes, count, after, done);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
