#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "backends/cuda/cupti_library.hpp"
#include "core/definitions.hpp"

namespace gpuprof::cuda {

/// The names of the runtime's and the driver's calls, as a programmer spells them.
class CallNames {
 public:
  explicit CallNames(const Cupti& cupti);

  /// Empty for an id that the loaded CUPTI does not know.
  std::string_view of(CUpti_ActivityKind kind, CUpti_CallbackId id) const;

  /// The call that CUDA 13's runtime adds to every launch while it is traced; 0 if unknown.
  CUpti_CallbackId kernel_name_query() const { return kernel_name_query_; }

 private:
  std::vector<std::string> runtime_;
  std::vector<std::string> driver_;
  CUpti_CallbackId kernel_name_query_ = 0;
};

/// Makes CUPTI's 32-bit correlation ids, which wrap after hours, 64-bit by nearest distance.
class CorrelationWidener {
 public:
  core::Correlation widen(std::uint32_t id);

 private:
  std::int64_t latest_ = 0;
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

  ActivityDecoder(const Setting& setting, const CallNames& names, CorrelationWidener& widener);

  void decode(const CUpti_Activity& record);

  /// From now on a record without an end is unfinished, not broken.
  void expect_unfinished() { unfinished_ = Timing::pending; }

 private:
  template <class Record>
  void write_operation(const Record& record, std::uint32_t correlation, std::string_view name,
                       const core::ShapeDef& shape, core::MaybeCount bytes);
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
  core::Definitions definitions_;
  std::int64_t wall_offset_ns_;
  Timing unfinished_ = Timing::invalid;
  std::unordered_set<std::uint32_t> threads_;
};

}  // namespace gpuprof::cuda
