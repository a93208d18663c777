// NCCL's calls in an Nsight Systems export: NVTX ranges whose payloads describe the collectives.
#pragma once

#include "import/imported_window.hpp"
#include "import/sqlite/database.hpp"

namespace gpuprof::importing {

/// The layouts of payloads, which differ between NCCL's versions.
class PayloadSchemas {
 public:
  explicit PayloadSchemas(const Database& database);

  /// A whole number in the first payload of a binaryData cell.
  core::MaybeCount field(std::string_view data, const std::string& name) const;

 private:
  struct Place {
    std::uint64_t offset;
    std::size_t size;
  };
  std::map<std::pair<std::uint64_t, std::string>, Place> places_;  // by schema and field
};

/// Of one process. Give it the kernels first, then the API calls and the ranges.
class NcclRanges {
 public:
  void add_kernel(std::uint64_t correlation, std::uint64_t device) {
    devices_[correlation] = device;
  }
  void add_call(std::uint64_t correlation, ThreadId thread, std::int64_t start);
  void add_range(std::string_view name, ThreadId thread, Times times, std::string_view data,
                 const PayloadSchemas& schemas);

  void finish(ImportedWindow& window);

 private:
  struct Range {
    Times times;
    ThreadId thread;
    int depth_change;       // 1 for ncclGroupStart, and -1 for ncclGroupEnd
    core::Collective call;  // of no kind for those two
  };
  struct Communicator {
    core::MaybeCount ranks;
    core::MaybeCount rank;
    core::MaybeCount rank_order;
    std::uint64_t created = 0;  // how many of its ranks the trace shows this process creating
    std::map<std::pair<core::CollectiveKind, core::MaybeCount>, std::uint64_t> calls;
  };

  void complete(core::Collective& call);
  void tie_to_kernels(const std::vector<core::Collective>& calls, const Range& launcher,
                      ImportedWindow& window) const;

  std::map<std::uint64_t, std::uint64_t> devices_;  // of NCCL's kernels, by correlation
  std::map<std::pair<ThreadId, std::int64_t>, std::uint64_t> launches_;  // their correlations
  std::vector<Range> ranges_;
  std::map<std::uint64_t, Communicator> communicators_;
  bool lacks_payloads_ = false;
};

}  // namespace gpuprof::importing
