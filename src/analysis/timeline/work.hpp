// The device work and waits of single scope calls, which totals do not keep apart.
#pragma once

#include "analysis/timeline/timeline.hpp"

namespace gpuprof::analysis {

struct Work {
  std::uint64_t operations = 0;
  std::uint64_t launches = 0;
  std::uint64_t synchronisations = 0;
  std::optional<std::uint64_t> copied_bytes = 0;
  bool all_timed = true;
  /// Whether, on a CPU, it runs longer when there are too few cores.
  bool needs_cores = false;
  std::int64_t busy_ns = 0;
  std::int64_t end_ns = -time_limit;

  /// Operations must come in the timeline's order.
  void add(const Timeline& timeline, const DeviceOperation& operation);
  /// Takes in the work that the same call launched in an earlier part.
  void add(const Work& earlier);
};

/// The roles of a timeline's calls, by the index of the call.
class CallRoles {
 public:
  explicit CallRoles(const Timeline& timeline);
  const core::CallRole& operator[](Index call) const {
    return *by_name_[timeline_.calls[call].name];
  }

 private:
  const Timeline& timeline_;
  std::vector<std::optional<core::CallRole>> by_name_;
};

/// Whether a copy's call blocks the host. In CUDA and HIP, a copy between devices never does, and
/// an asynchronous one does if it writes to pageable memory.
bool copy_waits(const core::CallRole& call, const core::LaunchConfigDef& copy);

/// The work of each span, including the spans inside it. A window's top span has all its work.
std::vector<Work> work_by_span(const Timeline& timeline);

/// The positions, in order, of the calls in which the host waited for a device.
std::vector<Index> synchronising_calls(const Timeline& timeline);

/// How long a kernel ran while it was replayed for its counters. Empty for any other operation.
std::optional<std::int64_t> replayed_length(const Timeline& timeline,
                                            const DeviceOperation& operation);

/// Whether the record allocates device memory.
bool allocates_on_device(const core::Allocation& record);

}  // namespace gpuprof::analysis
