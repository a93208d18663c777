// One process of another tool's trace, turned into a capture's records.
#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "analysis/timeline/names.hpp"
#include "analysis/timeline/processes.hpp"
#include "core/capture/capture.hpp"
#include "core/capture/collective_records.hpp"

namespace gpuprof::importing {

/// The limit for one imported file.
inline constexpr std::size_t max_processes = 4096;

/// In the tool's own nanoseconds.
struct Times {
  std::int64_t start = 0;
  std::int64_t end = 0;

  /// An end that overflows saturates, which makes the event invalid.
  static Times lasting(std::int64_t start, std::int64_t length);
};

struct ImportedOperation {
  std::string_view name;  // empty: named after its kind
  core::LaunchConfigDef config;
  std::optional<Times> times;
  std::uint64_t device = 0;
  std::uint64_t context = 0;
  std::uint64_t stream = 0;
  std::uint64_t correlation = 0;
  core::MaybeCount bytes;
  std::map<std::string, double> counters;
  Timing without_times = Timing::untimed;
  std::string captured_in = {};  // as in LaunchConfigDef
};

/// The grid in blocks of a launch whose size is given in work-items.
std::optional<Dim3> blocks_for(std::optional<Dim3> items, std::optional<Dim3> block);

/// A trace format's name, and the fixes to suggest when a trace lacks API calls or other data.
struct Tool {
  const char* format;
  const char* to_get_calls;
  const char* to_get_more;
};

/// Events may come in any order. Only scopes are held back, since they must be sorted.
class ImportedWindow {
 public:
  ImportedWindow(std::string file, const Tool& tool) : file_(std::move(file)), tool_(tool) {}
  ImportedWindow(const ImportedWindow&) = delete;
  ImportedWindow& operator=(const ImportedWindow&) = delete;

  analysis::ProcessIdentity process;
  std::string backend = "cuda";
  std::int64_t base_ns = 0;  // the wall-clock time of the trace's time 0, if it gives one

  /// Assigns later calls, operations and devices to this backend, which may differ from `backend`.
  void switch_to(std::string_view name);
  /// Extends the window to include these times.
  void cover(Times times) { place(times, true); }

  /// Accepts any text as a thread id. A numeric id keeps its value.
  ThreadId thread(std::string_view id);
  /// `chose` says that the user set the name, which then overrides the system's.
  void name_thread(ThreadId id, std::string_view name, bool chose = true);

  /// `without_times` says why a call has none.
  void add_call(std::string_view name, std::uint64_t correlation, ThreadId on,
                std::optional<Times> times, std::optional<std::int64_t> result = {},
                Timing without_times = Timing::untimed);
  void add_operation(const ImportedOperation& operation);
  /// A scope that does not nest in its thread's others becomes a range, which owns no launches.
  void add_scope(std::string_view name, ThreadId on, Times times);
  /// A range without an end is cut at the end of the window.
  void add_range(std::string_view name, ThreadId on, std::int64_t start,
                 std::optional<std::int64_t> end);
  /// Gives the latest scope or range a nonzero number, by which other threads can join it.
  void share_last(std::uint64_t number);
  /// Marks the scope that was added last as one that its thread never ended.
  void cut_last() { scopes_.back().is_cut = true; }
  /// Records that the thread worked for the scope with that number.
  void add_join(std::uint64_t number, ThreadId on, Times times);
  void add_signal(core::Signal signal);
  void add_wait(core::Wait wait);
  void add_collective(core::Collective collective);
  void add_device(const Device& device) { devices_[{source_, device.index}] = device; }

  /// Counts events of a kind that gpuprof cannot represent, for the diagnostic left_out.
  void leave_out(std::string_view sort, std::uint64_t count = 1);
  void add_diagnostic(const char* code, Severity severity, std::string message, std::string fix);
  void add_diagnostic(Diagnostic diagnostic);
  void declare(core::Fact fact) { definitions_.append_record(core::WindowFact{fact}); }

  bool empty() const { return calls_ == 0 && operations_ == 0 && scopes_.empty(); }

  std::shared_ptr<const core::Capture> finish() &&;

 private:
  struct Scope {
    Times times;
    analysis::Index name;
    ThreadId thread;
    bool is_range = false;
    bool ends = true;
    bool is_join = false;
    bool is_cut = false;
    core::RangeId number{};  // under which it is shared, or which it joins
  };

  template <class Record>
  void write(const Record& record, ThreadId on = ThreadId{1});
  void flush();
  void count_record();
  core::StringId string(std::string_view text);
  core::StringId call_name(std::string_view name);
  template <class Def>
  auto defined(Def def) -> decltype(def.id);

  /// Returns the start and length, and extends the window to them. Empty for impossible times.
  std::optional<std::pair<core::Stamp, std::int64_t>> place(Times times, bool on_host);
  void write_call(core::Call call, Times times);
  void write_operation(core::Operation operation, std::optional<Times> times,
                       const std::vector<core::Counter>& counters);
  void write_scopes();
  void write_range(const Scope& scope, std::optional<std::pair<core::Stamp, std::int64_t>> placed);
  void name_unlisted_devices();
  void describe_source();

  std::string file_;
  Tool tool_;
  core::Capture events_{std::size_t{16} << 20};
  std::string block_;
  ThreadId block_thread_{};
  core::Capture definitions_{~std::size_t{0}};

  analysis::Names strings_;
  std::unordered_map<std::string, std::uint64_t> ids_;
  std::map<std::string, ThreadId, std::less<>> synthetic_threads_;
  std::vector<Scope> scopes_;
  using DeviceKey = std::pair<core::SourceId, std::uint64_t>;
  core::SourceId source_{1};
  std::vector<std::string> other_backends_;  // from source 2 on
  std::map<DeviceKey, Device> devices_;
  std::set<DeviceKey> used_devices_;
  std::map<std::string, std::uint64_t, std::less<>> left_out_;

  // Tools write 0 for a time that they lack, so it cannot be the origin until the rest is known.
  std::vector<std::function<void()>> at_zero_;
  bool finishing_ = false;
  std::optional<std::int64_t> origin_;
  std::optional<Times> extent_;
  std::optional<std::int64_t> host_end_;

  std::uint64_t records_ = 0;
  std::uint64_t calls_ = 0;
  std::uint64_t operations_ = 0;
  std::uint64_t ranges_ = 0;
  bool has_waits_ = false;
  bool has_signals_ = false;
  bool lacks_grids_ = false;
  bool lacks_registers_ = false;
  bool lacks_bytes_ = false;
  bool lacks_memory_kinds_ = false;
};

/// The direction in a name such as "memcpyHtoDasync" or "MEMORY_COPY_HOST_TO_DEVICE".
ActivityKind copy_kind_in(std::string_view name);
/// Parses "Pageable", "Device Static" and the like.
MemoryKind memory_kind_in(std::string_view name);

}  // namespace gpuprof::importing
