#include "analysis/aggregate/streaming_aggregator.hpp"

#include <gpuprof/options.hpp>

#include <algorithm>

#include "analysis/timeline/memory_budget.hpp"
#include "analysis/timeline/timeline_builder.hpp"
#include "base/progress_line.hpp"
#include "base/threads.hpp"
#include "core/capture/capture_file.hpp"
#include "core/capture/split.hpp"

namespace gpuprof::analysis {

using namespace core;

namespace {

StreamingAggregator::Limits limits_for_file(bool uses_second_thread) {
  StreamingAggregator::Limits limits = StreamingAggregator::for_files;
  limits.part_bytes = std::min<std::uint64_t>(limits.part_bytes, long_run_bytes() / 8);
  limits.uses_second_thread = uses_second_thread;
  return limits;
}

}  // namespace

const Diagnostic& cut_without_watermark() {
  static const auto* const diagnostic = new Diagnostic{
      "folded_early", Severity::info, "core",
      "The run was read in parts, and one ended while device work was still running, so some of "
      "that may be in no scope.",
      "Wait for the device now and then."};
  return *diagnostic;
}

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

void Aggregate::add_part(const Timeline& part, CarryOver& carry_over,
                         std::optional<std::int64_t> horizon_ns, std::size_t max_values) {
  tally(part, totals, carry_over, horizon_ns);
  facts.merge(part.facts);
  totals.limit_values(max_values);
  add_sources(part.devices, part.clocks);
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
    std::size_t{2} << 20, std::size_t{1} << 18, Totals::usual_max_scopes, true};
const StreamingAggregator::Limits StreamingAggregator::for_files{
    std::size_t{4} << 20, std::size_t{1} << 21, Totals::usual_max_scopes};

StreamingAggregator::StreamingAggregator(const Limits& limits)
    : limits_(limits),
      cutter_(limits.part_bytes, limits.always_cuts_early
                                     ? WindowCutter::Policy::also_without_watermarks
                                     : WindowCutter::Policy::once_long) {
  sums_.aggregate.totals.max_scopes = limits.max_scopes;
}

StreamingAggregator::StreamingAggregator(const StreamingAggregator& other)
    : limits_(other.limits_),
      cutter_(other.cutter_.copy()),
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
  if (thread == ThreadId::none) {
    if (auto process = ProcessIdentity::in(records)) process_ = std::move(*process);
  }
  cutter_.append(thread, records, [&](WindowCutter::Part part) {
    if (part.is_early) sums().aggregate.losses.add_first(cut_without_watermark());
    add_part(std::move(part.records), part.horizon_ns);
  });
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
  require_room(part, bytes_to_join_event);
  aggregate.add_part(build_part(part, aggregate.losses), carry_over, horizon_ns, max_values);
}

Aggregate StreamingAggregator::finish(const std::optional<Cut>& cut) && {
  if (!cut && cutter_.held().size() > whole_run_bytes()) {
    cutter_.cut_rest(
        [&](WindowCutter::Part part) { add_part(std::move(part.records), part.horizon_ns); });
  }
  Capture until_cut(Options{}.memory_bytes);
  if (cut) part_until(cutter_.held(), *cut, into(until_cut));
  sums().add(cut ? until_cut : cutter_.held(), std::nullopt, limits_.max_values);
  sums_.aggregate.process = std::move(process_);
  return std::move(sums_.aggregate);
}

void ProcessTotals::add(Aggregate window) {
  if (latest_ && latest_->process == window.process) {
    latest_->add(window);
    return latest_->totals.limit_values(StreamingAggregator::for_files.max_values);
  }
  if (latest_) earlier_.push_back(latest_->to_capture());
  latest_ = std::move(window);
}

Captures ProcessTotals::captures() const {
  Captures all = earlier_;
  if (latest_) all.push_back(latest_->to_capture());
  return all;
}

Aggregate aggregate_of(const Capture& window, bool uses_second_thread) {
  StreamingAggregator aggregator(limits_for_file(uses_second_thread));
  ProgressMeter meter("adding up", window.size());
  window.for_each_block([&](ThreadId thread, std::string_view records) {
    aggregator.append(thread, records);
    meter.advance(records.size());
  });
  return std::move(aggregator).finish(std::nullopt);
}

Captures read_totals(File file, std::string head) {
  ProcessTotals totals;
  std::optional<StreamingAggregator> window;
  const StreamingAggregator::Limits limits = limits_for_file(true);
  const auto end_window = [&] {
    if (window) totals.add(std::move(*window).finish(std::nullopt));
  };
  scan_capture_file(
      std::move(file), std::move(head),
      [&] {
        end_window();
        window.emplace(limits);
      },
      [&](ThreadId thread, std::string_view records) { window->append(thread, records); });
  end_window();
  return totals.captures();
}

}  // namespace gpuprof::analysis
