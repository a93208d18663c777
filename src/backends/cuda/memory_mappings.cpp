#include "backends/cuda/memory_mappings.hpp"

#include <cupti.h>

#include "core/record/host_clock.hpp"

namespace gpuprof::cuda {

void MemoryMappings::on_call(const Callback& call, const Driver& driver) {
  const Action action = call.function.action;
  if (action == Action::map_memory) return map(call, driver);
  const std::lock_guard lock(mutex_);
  if (action == Action::unmap_memory) return unmap(call);
  // Both functions return the handle through their first parameter, and handles are reused.
  const Handle handle = *call.arguments<Handle*>();
  if (action == Action::import_memory) {
    imported_.insert(handle);
  } else {
    imported_.erase(handle);
  }
}

void MemoryMappings::clear() {
  const std::lock_guard lock(mutex_);
  imported_.clear();
  blocks_.clear();
  by_address_.clear();
}

void MemoryMappings::map(const Callback& call, const Driver& driver) {
  const auto& arguments = call.arguments<cuMemMap_params>();
  CUmemAllocationProp properties{};
  // This fails for a multicast object, which has no memory of its own.
  if (driver.call("cuMemGetAllocationPropertiesFromHandle", &properties, arguments.handle) !=
      CUDA_SUCCESS)
    return;
  const std::lock_guard lock(mutex_);
  // Imported memory belongs to the process that made it.
  if (imported_.contains(arguments.handle)) return;
  by_address_[arguments.ptr] = arguments.handle;
  Block& block = blocks_[arguments.handle];
  if (++block.mappings != 1 || !call.sink) return;
  block.sink = call.sink;
  block.allocation = {.source = call.sink.source,
                      .correlation = call.correlation,
                      .address = arguments.ptr,
                      .time = core::HostClock::now(),
                      .bytes = arguments.size,
                      .memory = MemoryKind::pinned};
  if (properties.location.type == CU_MEM_LOCATION_TYPE_DEVICE) {
    block.allocation.memory = MemoryKind::device;
    block.allocation.device = static_cast<std::uint64_t>(properties.location.id);
  }
  call.sink.write(block.allocation);
}

void MemoryMappings::unmap(const Callback& call) {
  const auto& [address, size] = call.arguments<cuMemUnmap_params>();
  // One call may unmap what several mapped.
  for (auto part = by_address_.lower_bound(address);
       part != by_address_.end() && part->first - address < size; part = by_address_.erase(part)) {
    Block& block = blocks_[part->second];
    if (--block.mappings > 0) continue;
    if (call.sink && call.sink.window == block.sink.window) {
      block.allocation.correlation = call.correlation;
      block.allocation.time = core::HostClock::now();
      block.allocation.freed = true;
      call.sink.write(block.allocation);
    }
    blocks_.erase(part->second);
  }
}

}  // namespace gpuprof::cuda
