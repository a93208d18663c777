#include "analysis/timeline/catalog.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/formatting/formatting.hpp"
#include "core/device/ceilings.hpp"
#include "core/device/frameworks.hpp"
#include "core/device/kernel_names.hpp"

namespace gpuprof::analysis {

using namespace core;

Catalog::Catalog(const Capture& capture, Timeline& timeline, Losses& losses)
    : stacks(timeline.stacks), timeline_(timeline), losses_(losses) {
  sources_[SourceId::core] = {timeline_.names.intern("core"), "unknown"};
  const auto read = [&](RecordKind kind, std::string_view body) {
    switch (traits_of(kind).record_class) {
      case RecordClass::scope:
      case RecordClass::event: ++counts_[raw(kind)]; return;
      case RecordClass::definition:
      case RecordClass::window: return read_definition(kind, body);
      case RecordClass::total: return stored.read(kind, body);
      case RecordClass::unknown: return add(unknown_records);
    }
  };
  capture.for_each_block([&](ThreadId, std::string_view records) {
    if (!for_each_record(records, read)) {
      losses_.add(
          {"records_unreadable", Severity::error, "core",
           "A block of the capture ends inside a record. The rest of that block is missing.",
           "Record the file again."});
      has_all_calls = false;
    }
  });
  has_all_calls = has_all_calls && ended_;
  if (const auto& pairs = clocks_[ClockId::host].pairs; ended_ && !pairs.empty()) {
    closed_ns = pairs.back().monotonic_ns;
  }
  const auto shown = [&](const auto& source) {
    return source.first != SourceId::core && std::ranges::count(hidden_, source.first) == 0;
  };
  if (stored.totals ? !stored.totals->window.knows_allocations
                    : std::ranges::none_of(sources_, shown))
    timeline_.has_window_without_backend = true;
  for (auto& [id, entry] : clocks_) set_pairs(id, std::move(entry.pairs));
  for (auto& [id, entry] : sources_) {
    entry.hidden = std::ranges::find(hidden_, id) != hidden_.end();
    if (const auto earlier = std::ranges::find(earlier_, id, &EarlierCalls::source);
        earlier != earlier_.end())
      entry.earlier_calls = {raw(earlier->first), raw(earlier->last)};
  }

  for (const auto& [key, described] : devices_) {
    if (!source(key.first).hidden) device(key.first, key.second);
  }
}

void Catalog::read_definition(RecordKind kind, std::string_view body) {
  dispatch_any(kind, body,
               [this](const auto& record) -> decltype(this->add(record)) { add(record); });
  DeclaredFacts& facts = timeline_.facts;
  dispatch_any(kind, body,
               [&](const auto& record) -> decltype(facts.add(record)) { facts.add(record); });
  dispatch_any(kind, body,
               [&](const auto& record) -> decltype(stacks.add(record)) { stacks.add(record); });
}

void Catalog::add(const SourceDef& def) {
  sources_[def.id] = {timeline_.names.intern(def.name), std::string(def.label),
                      def.leaks_operations};
  // A source without a label only names the devices of totals.
  if (!def.label.empty())
    timeline_.knows_allocations =
        def.records_allocations && timeline_.knows_allocations.value_or(true);
}

void Catalog::add(const ThreadDef& def) {
  ThreadEntry& entry = threads_[def.id];
  if (def.chosen || !entry.chosen) entry = {std::string(def.name), def.chosen};
}

void Catalog::add(const DeviceDef& def) {
  devices_[{def.source, def.index}] = {{},
                                       def.index,
                                       std::string(def.name),
                                       std::string(def.driver),
                                       def.compute_units,
                                       def.memory_bytes,
                                       def.is_cpu,
                                       def.unit,
                                       valid_ceilings(def.ceilings)};
}

void Catalog::add(const CoreUse& use) {
  const CoreUse before = timeline_.core_use.value_or(CoreUse{});
  timeline_.core_use = {saturating_add(before.ran_ns, use.ran_ns),
                        saturating_add(before.waited_ns, use.waited_ns)};
}

void Catalog::add(const MetricMissing& record) {
  timeline_.missing_metrics.insert(timeline_.names.intern(record.name));
}

void Catalog::add(const ClockDef& def) {
  ClockEntry& entry = clocks_[def.id];
  entry.source = def.source;
  entry.name = def.name;
  entry.ticks_per_second = def.ticks_per_second;
}

void Catalog::add(const Loss& loss) {
  losses_.add(loss);
  if (loss.cause == LossCause::buffer_full || loss.cause == LossCause::vendor ||
      loss.cause == LossCause::not_written || loss.cause == LossCause::threads)
    has_all_calls = false;
}

Index Catalog::add_thread(ThreadId id, ThreadEntry& entry) {
  return entry.index = add_to(timeline_.threads, {raw(id), timeline_.names.intern(entry.name)});
}

const Catalog::Source& Catalog::add_unknown_source(SourceId id) {
  return sources_[id] = {timeline_.names.intern("unknown"), "unknown"};
}

Index Catalog::device(SourceId source_id, std::uint64_t index) {
  const auto described = devices_.find({source_id, index});
  Device wanted =
      described != devices_.end() ? described->second : Device{{}, index, {}, {}, {}, {}};
  wanted.backend = timeline_.names[source(source_id).name];
  auto& known = timeline_.devices;
  const auto same = std::ranges::find_if(known, [&](const Device& other) {
    return std::tie(other.backend, other.index, other.name, other.driver) ==
           std::tie(wanted.backend, wanted.index, wanted.name, wanted.driver);
  });
  if (same == known.end()) return add_to(known, std::move(wanted));
  fill_in(same->ceilings, wanted.ceilings);  // a later window may know more
  return static_cast<Index>(same - known.begin());
}

const Catalog::QueueEntry& Catalog::add_queue(QueueId id) {
  // The clock of an undefined queue is unknown, and must not be mistaken for the host's.
  if (queues_.find(id) == nullptr) queues_[id].def.clock = ClockId{~std::uint64_t{0}};
  QueueEntry& entry = queues_[id];
  const QueueDef& def = entry.def;
  entry.index = add_to(timeline_.queues,
                       {device(def.source, def.device), def.context, def.stream, def.out_of_order});
  return entry;
}

Index Catalog::add_config(LaunchConfigEntry& entry, SourceId source_id) {
  Names& names = timeline_.names;
  LaunchConfigDef& def = entry.def;
  if (def.kind > ActivityKind::release) def.kind = ActivityKind::other;
  for (MemoryKind* memory : {&def.source_memory, &def.destination_memory}) {
    if (*memory > MemoryKind::host) *memory = MemoryKind::unknown;
  }
  const Source& from = source(source_id);
  const Index mangled = def.name != StringId::none
                            ? name(def.name)
                            : names.intern(formatting::generic_name(from.label, def.kind) +
                                           (def.batched_copies != 0 ? " batch" : ""));
  const auto [readable, added] = demangled_.try_emplace(mangled);
  if (added) readable->second = names.intern(demangle(names[mangled]));
  LaunchConfig made{def, readable->second, mangled, from.name, {}, stacks.stack(def.captured_by)};
  if (def.collectives != StringId::none) made.collectives = name(def.collectives);
  if (def.captured_in != StringId::none) {
    made.captured_in.emplace();
    for (const std::string& scope : path_in(names[name(def.captured_in)]))
      made.captured_in->push_back(names.intern(without_detail(scope)));
  }
  return entry.index = add_to(timeline_.configs, std::move(made));
}

void Catalog::set_pairs(ClockId id, std::vector<ClockPair> pairs) {
  ClockEntry& entry = clocks_[id];
  entry.map = ClockMap(std::move(pairs), entry.ticks_per_second);
}

bool Catalog::lacks_pairs() {
  return std::ranges::any_of(
      queues_, [&](const auto& entry) { return clock(entry.second.def.clock).empty(); });
}

void Catalog::publish_clocks() {
  for (const auto& item : clocks_) {
    const ClockEntry& entry = item.second;
    if (entry.map.empty() || source(entry.source).hidden) continue;
    Clock clock{timeline_.names[source(entry.source).name], entry.name, entry.map.uncertainty_ns()};
    // CUPTI itself converts device times with an error of a few microseconds.
    constexpr std::int64_t tolerated_ns = 10'000;
    if (entry.early_ns - tolerated_ns > clock.uncertainty_ns.value_or(0)) {
      losses_.add_first(
          {"clock_drifted", Severity::info, clock.backend,
           "By the clock \"" + clock.name + "\", work starts up to " +
               formatting::time_text(entry.early_ns) +
               " before its launch. Durations hold, but latencies and gaps may be off by that "
               "much.",
           clock.backend == "external"
               ? "Call ExternalDevice::calibrate about once a second, and before the stop."
               : "Record a shorter window."});
    }
    if (clock.uncertainty_ns) {
      const std::int64_t drift_ns =
          item.first != ClockId::host ? entry.map.possible_drift_ns(entry.used) : 0;
      // The errors are independent.
      clock.uncertainty_ns = std::llround(std::min<double>(
          std::hypot(*clock.uncertainty_ns, std::max(drift_ns, entry.early_ns)), time_limit));
    }
    add_clock(timeline_.clocks, clock);
    if (!entry.map.stepped()) continue;
    losses_.add({"clock_stepped", Severity::info, clock.backend,
                 "The clock \"" + clock.name +
                     "\" jumped during the window. Events close to the jump may be misplaced.",
                 "Let the system's time be slewed, not stepped, while profiling."});
  }
}

}  // namespace gpuprof::analysis
