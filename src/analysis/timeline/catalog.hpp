#pragma once

#include <map>
#include <unordered_map>

#include "analysis/timeline/losses.hpp"
#include "base/id_map.hpp"
#include "core/capture/clock_map.hpp"

namespace gpuprof::analysis {

/// One window's definitions, read in a pass of their own because they may follow the events that
/// use them. It maps the window's ids to the timeline's indexes. An undefined id gets a
/// placeholder.
class Catalog {
 public:
  struct Source {
    Index name;
    std::string label;
    bool leaks_operations = false;
    bool hidden = false;
    std::optional<std::pair<std::uint64_t, std::uint64_t>> earlier_calls;  // first and last id
  };
  struct QueueEntry {
    core::QueueDef def;
    Index index = no_index;
  };

  Catalog(const core::Capture& capture, Timeline& timeline, Losses& losses);

  Index name(core::StringId id) {
    const Index* known = strings_.find(id);
    return known != nullptr ? *known : timeline_.names.intern("(unknown)");
  }
  Index thread(ThreadId id) {
    ThreadEntry& entry = threads_[id];
    return entry.index != no_index ? entry.index : add_thread(id, entry);
  }
  const Source& source(core::SourceId id) {
    const Source* known = sources_.find(id);
    return known != nullptr ? *known : add_unknown_source(id);
  }
  const QueueEntry& queue(core::QueueId id) {
    const QueueEntry* known = queues_.find(id);
    return known != nullptr && known->index != no_index ? *known : add_queue(id);
  }
  Index config(core::LaunchConfigId id, core::SourceId source_id) {
    LaunchConfigEntry& entry = configs_[id];
    return entry.index != no_index ? entry.index : add_config(entry, source_id);
  }
  Index device(core::SourceId source_id, std::uint64_t index);

  /// Empty for a clock that has no pairs, until they are set.
  const core::ClockMap& clock(core::ClockId id) { return clocks_[id].map; }
  void set_pairs(core::ClockId id, std::vector<core::ClockPair> pairs);

  /// Whether a queue's clock has no pairs.
  bool lacks_pairs();

  /// Notes that an operation was placed at `start_ns`, and this long before its launch began.
  void check_clock(core::ClockId id, std::int64_t start_ns, std::int64_t early_ns) {
    ClockEntry& entry = clocks_[id];
    entry.used = {std::min(entry.used.start, start_ns), std::max(entry.used.end, start_ns)};
    entry.early_ns = std::max(entry.early_ns, early_ns);
  }

  /// Adds the clocks to the timeline, once all are placed.
  void publish_clocks();

  std::uint64_t process = 0;  // also the id of its main thread
  std::optional<core::Stamp> start;
  std::optional<core::Stamp> stop;
  /// When the window closed; empty if its end is missing.
  std::optional<std::int64_t> closed_ns;
  /// Whether the window is the later part of a longer one.
  bool continues = false;
  /// If set, the window may hold calls and operations from before this time, which are skipped.
  std::optional<core::Stamp> slice_start;
  Totals::Reader stored;
  StackDefinitions stacks;
  /// Whether every call of the window is in the capture.
  bool has_all_calls = true;

  /// How many scope or event records of these kinds the window has.
  template <class... Records>
  std::size_t count() const {
    return (counts_[raw(Records::record_kind)] + ...);
  }

 private:
  struct ClockEntry {
    core::SourceId source{};
    std::string name = "unknown";
    std::uint64_t ticks_per_second = 0;
    std::vector<core::ClockPair> pairs;
    core::ClockMap map;
    Interval used{time_limit, -time_limit};
    std::int64_t early_ns = 0;
  };
  struct LaunchConfigEntry {
    core::LaunchConfigDef def;
    Index index = no_index;
  };
  struct ThreadEntry {
    std::string name;
    bool chosen = false;
    Index index = no_index;
  };

  Index add_thread(ThreadId id, ThreadEntry& entry);
  const Source& add_unknown_source(core::SourceId id);
  const QueueEntry& add_queue(core::QueueId id);
  Index add_config(LaunchConfigEntry& entry, core::SourceId source_id);

  void read_definition(core::RecordKind kind, std::string_view body);
  void add(const core::WindowBegin& record) { process = record.process; }
  void add(const core::WindowStart& record) { start = record.time; }
  void add(const core::WindowStop& record) { stop = record.time; }
  void add(const core::WindowEnd&) { ended_ = true; }
  void add(const core::Gap&) { has_all_calls = false; }
  void add(const core::Continuation&) { continues = true; }
  void add(const core::EarlierCalls& record) { earlier_.push_back(record); }
  void add(const core::SourceHidden& record) { hidden_.push_back(record.source); }
  void add(const core::Slice& record) { slice_start = record.start; }
  void add(const core::SourceDef& def);
  void add(const core::StringDef& def) { strings_[def.id] = timeline_.names.intern(def.text); }
  void add(const core::ThreadDef& def);
  void add(const core::DeviceDef& def);
  void add(const core::QueueDef& def) { queues_[def.id].def = def; }
  void add(const core::LaunchConfigDef& def) { configs_[def.id].def = def; }
  void add(const core::ClockDef& def);
  void add(const core::ClockPair& pair) { clocks_[pair.clock].pairs.push_back(pair); }
  void add(const core::Loss& loss);
  void add(const core::CoreUse& use);
  void add(const core::MetricMissing& record);
  void add(const core::DiagnosticRecord& record) { losses_.add(record); }

  Timeline& timeline_;
  Losses& losses_;
  bool ended_ = false;
  std::array<std::size_t, core::record_table.size()> counts_{};
  std::vector<core::EarlierCalls> earlier_;
  std::vector<core::SourceId> hidden_;
  IdMap<core::StringId, Index> strings_;
  IdMap<ThreadId, ThreadEntry> threads_;
  IdMap<core::QueueId, QueueEntry> queues_;
  IdMap<core::LaunchConfigId, LaunchConfigEntry> configs_;
  std::unordered_map<Index, Index> demangled_;
  IdMap<core::SourceId, Source, std::map> sources_;
  IdMap<core::ClockId, ClockEntry, std::map> clocks_;
  std::map<std::pair<core::SourceId, std::uint64_t>, Device> devices_;
};

}  // namespace gpuprof::analysis
