#pragma once

#include "backends/cuda/correlation_widener.hpp"
#include "backends/cuda/cupti_library.hpp"
#include "backends/cuda/device_launchers.hpp"
#include "backends/cuda/graph_nodes.hpp"
#include "core/record/definitions.hpp"

namespace gpuprof::cuda {

/// Turns one window's activity records into ours. For one thread at a time; it never calls CUPTI.
class ActivityDecoder {
 public:
  struct Setting {
    core::Sink sink;
    core::ClockId clock;
    std::uint64_t origin;  // CUPTI's time at the start of the window
    std::uint32_t cupti_version;
  };

  ActivityDecoder(const Setting& setting, CorrelationWidener& widener,
                  const GraphNodes& graph_nodes, const DeviceLaunchers& device_launchers);

  void decode(const CUpti_Activity& record);

  /// Whether a record without an end time counts as pending, and not as invalid.
  void expect_unfinished(bool expected) {
    unfinished_ = expected && !faulted_ ? Timing::pending : Timing::invalid;
  }

  /// Reports, once, that a kernel fault has left its context with this sticky error.
  void note_fault(int result);

  bool saw_operation() const { return saw_operation_; }
  bool saw_managed_memory() const { return saw_managed_memory_; }

 private:
  template <class Record>
  void write_operation(const Record& record, std::uint32_t correlation, std::string_view name,
                       core::LaunchConfigDef config, core::MaybeCount bytes);
  void set_node_origin(core::LaunchConfigDef& config, std::uint64_t node);
  void write_migration(const CUpti_ActivityUnifiedMemoryCounter2& record);
  void write_allocation(const CUpti_ActivityMemory3& record);
  void write_kernel(const CUpti_ActivityKernel5& record);
  void write_copy(const CUpti_Activity& activity);
  void write_internal_launch(const CUpti_ActivityAPI& record);
  void write_overhead(const CUpti_Activity& activity);
  void write_call(std::string_view name, core::Call call);
  template <class Ours>
  void set_times(Ours& ours, std::uint64_t start, std::uint64_t end) const;

  Setting setting_;
  CorrelationWidener& widener_;
  const GraphNodes& graph_nodes_;
  const DeviceLaunchers& device_launchers_;
  core::Definitions definitions_;
  Timing unfinished_ = Timing::invalid;
  bool faulted_ = false;
  bool saw_operation_ = false;
  bool saw_managed_memory_ = false;
  bool saw_old_graph_ = false;
  bool saw_device_launcher_ = false;
};

/// Frees what a record owns. Call it for every record, decoded or not.
void release_record(const CUpti_Activity& record, std::uint32_t cupti_version);

}  // namespace gpuprof::cuda
