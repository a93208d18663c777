// What rocprofv3 recorded for one process, in its database, its JSON or its several CSV files.
#pragma once

#include "import/imported_window.hpp"

namespace gpuprof::importing {

struct RocprofAgent {
  std::uint64_t index = 0;
  std::string name;
  core::MaybeCount compute_units;
  std::uint64_t wave_size = 0;
  std::uint64_t waves_per_unit = 0;
  std::uint64_t lds_kib = 0;
  std::uint64_t target_version = 0;  // 90402 for gfx942
};

struct RocprofDispatch {
  std::uint64_t id = 0;
  std::uint64_t agent = 0;
  std::uint64_t queue = 0;
  core::MaybeCount stream;
  std::uint64_t correlation = 0;
  std::optional<Times> times;
  std::optional<Dim3> items;  // its "grid" counts work-items
  std::optional<Dim3> group;
  core::MaybeCount registers;
  core::MaybeCount lds_bytes;
  bool traced = true;  // false if only the counters' table has it, with fewer fields
  std::map<std::string, double> counters;
};

struct RocprofCopy {
  ActivityKind kind = ActivityKind::copy_unknown;
  std::uint64_t from = 0;
  std::uint64_t to = 0;
  std::uint64_t stream = 0;
  std::uint64_t correlation = 0;
  Times times;
  core::MaybeCount bytes;
};

/// The mangled name, as the ROCm backend has it, unless it cannot be demangled.
std::string_view rocprof_kernel_name(std::string_view mangled,
                                     std::optional<std::string_view> demangled);

class RocprofProcess {
 public:
  explicit RocprofProcess(const std::string& file);

  ImportedWindow& window() { return window_; }

  void add(const RocprofAgent& agent);
  /// The trace and the counters of one dispatch become one operation. Values of one counter add up.
  void add(std::string_view name, RocprofDispatch dispatch);
  void add(const RocprofCopy& copy);
  /// Adds a call of any API domain. For a marker, `name` is its text.
  void add_call(std::string_view domain, std::string_view name, std::uint64_t correlation,
                std::string_view thread, Times times);

  bool empty() const { return window_.empty() && dispatches_.empty(); }
  std::shared_ptr<const core::Capture> finish();

 private:
  ImportedWindow window_;
  analysis::Names names_;
  std::deque<std::pair<analysis::Index, RocprofDispatch>> dispatches_;
  std::map<std::pair<std::uint64_t, std::int64_t>, std::size_t> positions_;  // by id and start
};

}  // namespace gpuprof::importing
