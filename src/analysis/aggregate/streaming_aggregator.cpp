#include "analysis/aggregate/streaming_aggregator.hpp"

#include <gpuprof/options.hpp>

#include <algorithm>

#include "analysis/timeline/timeline_builder.hpp"
#include "base/threads.hpp"
#include "core/capture/capture_file.hpp"
#include "core/capture/split.hpp"

namespace gpuprof::analysis {

using namespace core;

namespace {

Capture new_capture() {
  return Capture(Options{}.memory_bytes);
}

template <class Record>
concept BeginsScope = Record::traits.record_class ==
                      RecordClass::scope&& is_counted(Record::record_kind);

/// A thread can be interrupted between reading the clock and writing its record, which then arrives
/// after the cut. Its scope would look as if it was open at the cut and already counted, so this
/// moves its start to the cut. Empty if the block has no such record.
std::optional<std::string> with_late_begins_at(Stamp cut, std::string_view records) {
  bool has_late = false;
  for_each_record(records, [&](RecordKind kind, std::string_view body) {
    dispatch_any(kind, body, [&](BeginsScope auto begin) { has_late |= time_of(begin) < cut; });
  });
  if (!has_late) return std::nullopt;
  std::string moved;
  for_each_record(records, [&](RecordKind kind, std::string_view body) {
    const std::size_t before = moved.size();
    dispatch_any(kind, body, [&](BeginsScope auto begin) {
      time_of(begin) = std::max(time_of(begin), cut);
      encode_onto(moved, begin);
    });
    if (moved.size() == before) copy_onto(moved, kind, body);
  });
  return moved;
}

}  // namespace

void Aggregate::add_sources(const std::vector<Device>& more_devices,
                            const std::vector<Clock>& more_clocks) {
  for (const Device& device : more_devices) {
    const auto same = std::ranges::find_if(devices, [&](const Device& other) {
      return other.backend == device.backend && other.index == device.index;
    });
    if (same == devices.end()) {
      devices.push_back(device);
    } else if (same->name.empty()) {
      *same = device;  // its definition came after its first work
    }
  }
  for (const Clock& clock : more_clocks) add_clock(clocks, clock);
}

void Aggregate::add(const Aggregate& other) {
  totals.add(other.totals, totals.window.duration_ns);
  losses.add(other.losses);
  facts.merge(other.facts);
  add_sources(other.devices, other.clocks);
}

std::shared_ptr<const Capture> Aggregate::to_capture() const {
  auto capture = std::make_shared<Capture>(~std::size_t{0});
  capture->append_record(process.record());
  losses.write(*capture);
  facts.write(*capture);
  std::uint32_t ids = 0;
  const auto source_named = [&](std::string_view name) {
    capture->append_record(SourceDef{SourceId{++ids}, name});
    return SourceId{ids};
  };
  for (const Device& device : devices)
    capture->append_record(record_of(source_named(device.backend), device));
  for (const Clock& clock : clocks) {
    const SourceId source = source_named(clock.backend);
    capture->append_record(ClockDef{ClockId{ids}, source, clock.name, 1'000'000'000});
    capture->append_record(ClockPair{ClockId{ids}, {}, 0, clock.uncertainty_ns.value_or(-1)});
  }
  totals.write(*capture);
  capture->append_record(WindowEnd{});
  return capture;
}

const StreamingAggregator::Limits StreamingAggregator::while_recording{
    std::size_t{2} << 20, std::size_t{1} << 18, std::size_t{1} << 16, true};
const StreamingAggregator::Limits StreamingAggregator::for_files{
    std::size_t{4} << 20, std::size_t{1} << 21, ~std::size_t{0}};

StreamingAggregator::StreamingAggregator(const Limits& limits)
    : limits_(limits), held_(new_capture()), cuts_early_(limits.always_cuts_early) {
  sums_.aggregate.totals.max_scopes = limits.max_scopes;
}

StreamingAggregator::StreamingAggregator(const StreamingAggregator& other)
    : limits_(other.limits_),
      held_(other.held_.copy()),
      aggregated_until_(other.aggregated_until_),
      has_cut_(other.has_cut_),
      outgrown_(other.outgrown_),
      stopped_(other.stopped_),
      cuts_early_(other.cuts_early_),
      process_(other.process_),
      sums_(other.sums()) {}

StreamingAggregator::~StreamingAggregator() {
  if (adding_.valid()) adding_.wait();
}

StreamingAggregator::Sums& StreamingAggregator::sums() const {
  if (adding_.valid()) sums_ = adding_.get();
  return sums_;
}

void StreamingAggregator::append(ThreadId thread, std::string_view records) {
  const bool may_be_late = thread != ThreadId::none && has_cut_;
  const auto moved = may_be_late ? with_late_begins_at(*aggregated_until_, records) : std::nullopt;
  held_.append(thread, moved ? *moved : records);
  if (thread != ThreadId::none) return;
  if (auto process = ProcessIdentity::in(records)) process_ = std::move(*process);
  std::optional<Stamp> watermark;
  for_each_record(records, [&](RecordKind kind, std::string_view body) {
    stopped_ = stopped_ || kind == RecordKind::window_stop;
    if (kind == RecordKind::window_start) aggregated_until_ = decode<WindowStart>(body).time;
    cuts_early_ = cuts_early_ || kind == RecordKind::run_mark;
    dispatch<ClockPair>(kind, body, [&](const ClockPair& pair) {
      if (pair.clock == ClockId::host) last_pairs_ = {last_pairs_[1], pair.stamp};
    });
    if (kind == RecordKind::completion_watermark)
      watermark = decode<CompletionWatermark>(body).time;
  });
  // What is carried over is read again each time, so it must not outweigh what is new.
  const std::uint64_t fresh_bytes = held_.size() - carried_bytes_;
  const std::uint64_t most_bytes = 8 * limits_.part_bytes;
  // Aggregating in parts has limits, so a saved file of ordinary size is aggregated whole.
  if (!cuts_early_ && !outgrown_) {
    if (watermark && !stopped_ && fresh_bytes >= most_bytes) start_again_in_parts();
    return;
  }
  if (watermark && fresh_bytes >= std::clamp(carried_bytes_, limits_.part_bytes, most_bytes))
    return aggregate_until(*watermark);
  // The drain has made a whole round since the pair before the last, so no scope is missing up to
  // there.
  if (!cuts_early_ || stopped_ || fresh_bytes < most_bytes || !aggregated_until_ ||
      last_pairs_[0] <= *aggregated_until_)
    return;
  sums().aggregate.losses.add(
      {"folded_early", Severity::info, "core",
       "Totals were added up while device work was still running, so some of it may "
       "be in no scope.",
       "Wait for the device now and then. Profile::load has every scope."});
  aggregate_until(last_pairs_[0]);
}

void StreamingAggregator::start_again_in_parts() {
  outgrown_ = true;
  std::exchange(held_, new_capture())
      .for_each_block([&](ThreadId thread, std::string_view records) { append(thread, records); });
}

void StreamingAggregator::aggregate_until(Stamp time) {
  if (stopped_ || !aggregated_until_ || time <= *aggregated_until_) return;
  Capture before = new_capture();
  Capture after = new_capture();
  const std::int64_t horizon_ns = split(held_, time, into(before), into(after));
  held_ = std::move(after);
  carried_bytes_ = held_.size();
  aggregated_until_ = time;
  has_cut_ = true;
  add_part(std::move(before), horizon_ns);
}

void StreamingAggregator::add_part(Capture part, std::int64_t horizon_ns) {
  if (!limits_.uses_second_thread) return sums_.add(part, horizon_ns, limits_.max_values);
  const auto task = std::make_shared<std::packaged_task<Sums()>>(
      [mine = std::move(sums()), part = std::move(part), horizon_ns,
       max_values = limits_.max_values]() mutable {
        mine.add(part, horizon_ns, max_values);
        return std::move(mine);
      });
  std::future<Sums> added = task->get_future();
  try {
    start_thread("totals", [task] { (*task)(); });
  } catch (const std::system_error&) {
    (*task)();
  }
  adding_ = std::move(added);
}

void StreamingAggregator::Sums::add(const Capture& part, std::optional<std::int64_t> horizon_ns,
                                    std::size_t max_values) {
  const Timeline timeline = build_part(part, aggregate.losses);
  tally(timeline, aggregate.totals, carry_over, horizon_ns);
  aggregate.facts.merge(timeline.facts);
  aggregate.totals.limit_values(max_values);
  aggregate.add_sources(timeline.devices, timeline.clocks);
}

Aggregate StreamingAggregator::finish(const std::optional<Cut>& cut) && {
  if (cut) {
    Capture kept = new_capture();
    part_until(held_, *cut, into(kept));
    held_ = std::move(kept);
  }
  sums().add(held_, std::nullopt, limits_.max_values);
  Aggregate aggregate = std::move(sums_.aggregate);
  aggregate.process = std::move(process_);
  if (aggregate.totals.scopes.size() > limits_.max_scopes) {
    aggregate.losses.add({"too_many_scopes", Severity::warning, "core",
                          "Totals have room for " + std::to_string(limits_.max_scopes) +
                              " scope paths. Later ones share the rows named (other scopes).",
                          "Keep counters, such as a step's number, out of scope names."});
  }
  return aggregate;
}

Aggregate aggregate_of(const Capture& window) {
  StreamingAggregator aggregator(StreamingAggregator::for_files);
  window.for_each_block(
      [&](ThreadId thread, std::string_view records) { aggregator.append(thread, records); });
  return std::move(aggregator).finish(std::nullopt);
}

Captures read_totals(File file, std::string head) {
  Captures captures;
  std::optional<Aggregate> process;
  std::optional<StreamingAggregator> window;
  StreamingAggregator::Limits limits = StreamingAggregator::for_files;
  limits.uses_second_thread = true;
  const auto end_window = [&] {
    if (!window) return;
    Aggregate aggregate = std::move(*window).finish(std::nullopt);
    if (process && process->process == aggregate.process) {
      process->add(aggregate);
      process->totals.limit_values(limits.max_values);
      return;
    }
    if (process) captures.push_back(process->to_capture());
    process = std::move(aggregate);
  };
  scan_capture_file(
      std::move(file), std::move(head),
      [&] {
        end_window();
        window.emplace(limits);
      },
      [&](ThreadId thread, std::string_view records) { window->append(thread, records); });
  end_window();
  if (process) captures.push_back(process->to_capture());
  return captures;
}

}  // namespace gpuprof::analysis
