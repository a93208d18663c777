#pragma once

#include <map>
#include <unordered_map>

#include "backends/cuda/cupti_library.hpp"
#include "backends/cuda/graph_nodes.hpp"
#include "core/record/definitions.hpp"

namespace gpuprof::cuda {

/// Makes CUPTI's 32-bit correlation ids, which wrap after hours, 64-bit by nearest distance.
class CorrelationWidener {
 public:
  core::Correlation widen(std::uint32_t id);

 private:
  std::int64_t latest_ = 0;
};

struct Mapping {
  std::uint32_t correlation;
  std::uint64_t address;
  std::uint64_t bytes;
  bool unmapped;
};

/// Turns one window's activity records into ours. For one thread at a time; it never calls CUPTI.
class ActivityDecoder {
 public:
  struct Setting {
    core::Sink sink;
    core::ClockId clock;
    std::uint64_t origin;  // CUPTI's time at the start of the window
    std::uint32_t cupti_version;
  };

  ActivityDecoder(const Setting& setting, const CallNames& names, CorrelationWidener& widener,
                  const GraphNodes& graph_nodes);

  void decode(const CUpti_Activity& record);

  void write_mapping(const Mapping& mapping);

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
  core::StringId capturing_scope(std::uint64_t node);
  void write_migration(const CUpti_ActivityUnifiedMemoryCounter2& record);
  void write_allocation(const CUpti_ActivityMemory3& record);
  bool is_our_thread(ThreadId thread);
  void write_kernel(const CUpti_ActivityKernel5& record);
  void write_call(const CUpti_ActivityAPI& record);
  void write_signal(const CUpti_Activity& activity);
  void write_wait(const CUpti_Activity& activity);
  template <class Ours>
  void set_times(Ours& ours, std::uint64_t start, std::uint64_t end) const;
  bool left_from_earlier_window(const CUpti_ActivityAPI& record) const;

  Setting setting_;
  const CallNames& names_;
  CorrelationWidener& widener_;
  const GraphNodes& graph_nodes_;
  core::Definitions definitions_;
  std::int64_t wall_offset_ns_;
  Timing unfinished_ = Timing::invalid;
  std::unordered_map<ThreadId, bool> ours_;
  std::map<std::uint64_t, std::uint64_t> mapped_;  // sizes by address
  bool faulted_ = false;
  bool saw_operation_ = false;
  bool saw_managed_memory_ = false;
  bool saw_old_graph_ = false;
};

}  // namespace gpuprof::cuda
