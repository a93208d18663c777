#pragma once

#include <map>
#include <mutex>
#include <set>

#include "backends/cuda/call_recorder.hpp"
#include "backends/cuda/driver.hpp"

namespace gpuprof::cuda {

/// Records memory from the virtual memory management API, for which CUPTI has no records. Physical
/// memory counts from its first cuMemMap to its last cuMemUnmap, at however many addresses it is
/// mapped. It outlasts windows, as mappings do. For any thread.
class MemoryMappings {
 public:
  /// Takes a successful call that creates, imports, maps or unmaps memory.
  void on_call(const Callback& call, const Driver& driver);
  void clear();

 private:
  using Handle = CUmemGenericAllocationHandle;
  struct Block {
    int mappings = 0;
    core::Sink sink;  // of the window that has its allocation, if any
    core::Allocation allocation;
  };

  void map(const Callback& call, const Driver& driver);
  void unmap(const Callback& call);

  std::mutex mutex_;
  std::set<Handle> imported_;
  std::map<Handle, Block> blocks_;
  std::map<CUdeviceptr, Handle> by_address_;
};

}  // namespace gpuprof::cuda
