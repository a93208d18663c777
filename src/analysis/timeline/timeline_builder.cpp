#include "analysis/timeline/timeline_builder.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <span>

#include "analysis/aggregate/tally.hpp"
#include "analysis/timeline/memory_budget.hpp"
#include "analysis/timeline/plausibility.hpp"
#include "analysis/timeline/scope_nesting.hpp"
#include "analysis/timeline/window_counters.hpp"
#include "core/device/kernel_names.hpp"

namespace gpuprof::analysis {
namespace {

using namespace core;

// A time further than this outside its window comes from a broken stamp, not from skew.
constexpr std::int64_t max_skew_ns = 1'000'000'000;
// A part that was cut without a watermark can have the records of work that ended so long before
// it.
constexpr std::int64_t max_record_delay_ns = 600'000'000'000;

template <class T>
std::span<T> tail(std::vector<T>& items, std::size_t first) {
  return std::span(items).subspan(first);
}

/// Grows geometrically, so that many small windows do not make adding them quadratic.
template <class T>
void reserve_more(std::vector<T>& items, std::size_t more) {
  if (items.capacity() - items.size() >= more) return;
  items.reserve(std::max(items.size() + more, 2 * items.size()));
  // Ask for huge pages: taking a page fault every 4 KiB would cost more than filling the vector.
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  auto* const first = reinterpret_cast<char*>(items.data());
  const std::size_t head = -reinterpret_cast<std::uintptr_t>(first) % huge_page;
  if (const std::size_t bytes = items.capacity() * sizeof(T); bytes >= head + huge_page)
    madvise(first + head, (bytes - head) / huge_page * huge_page, MADV_HUGEPAGE);
}

std::pair<Index, std::uint64_t> key_of(const HostCall& call) {
  return {call.backend, call.correlation};
}

constexpr auto outer_first = [](const HostCall& call) {
  return std::tuple(key_of(call), !call.kept(), call.start, -call.end);
};

constexpr auto by_start = [](const DeviceOperation& operation) {
  return std::pair(operation.start, operation.correlation);
};

/// Adds one window. It works in CLOCK_MONOTONIC, and moves everything to the timeline at the end.
/// Its events outgrow the caches, so each pass over them does all that it can.
class WindowBuilder {
 public:
  WindowBuilder(const Capture& capture, Timeline& timeline, Losses& losses, bool with_waits,
                Attribution attribution)
      : capture_(capture),
        with_waits_(with_waits),
        timeline_(timeline),
        losses_(losses),
        catalog_(capture, timeline, losses),
        scopes_(timeline, catalog_, attribution),
        counters_(timeline, catalog_),
        first_call_(timeline.calls.size()),
        first_operation_(timeline.operations.size()) {
    if (catalog_.start) start_ns_ = catalog_.clock(ClockId::host).place(*catalog_.start);
    if (catalog_.stop) stop_ns_ = catalog_.clock(ClockId::host).place(*catalog_.stop);
    if (catalog_.slice_start)
      slice_start_ns_ = catalog_.clock(ClockId::host).place(*catalog_.slice_start);
    reserve_more(timeline.spans, catalog_.count<ScopeBegin, NamedScopeBegin, RangeBegin>() + 1);
    reserve_more(timeline.calls, catalog_.count<Call>());
    reserve_more(timeline.operations, catalog_.count<Operation>());
    if (with_waits) waits_.reserve(catalog_.count<core::Wait>());
  }

  void build(PathIndex& paths) {
    timeline_.windows.push_back(timeline_.after(timeline_.windows.size()));
    read_host_records();
    if (!calls_in_order_) std::ranges::sort(calls(), {}, outer_first);
    // Damage may have taken a queue's definition.
    if (catalog_.lacks_pairs() || !catalog_.has_all_calls) place_clocks_without_pairs();
    add_operations();
    add_dependencies(timeline_, std::move(signals_), waits_,
                     [&](SourceId source, Correlation id) { return find_call(source, id); });
    catalog_.publish_clocks();

    const Interval window = extent();
    const std::int64_t scopes_end = std::max(window.start, stop_ns_.value_or(window.end));
    const Index top = scopes_.resolve(
        {catalog_.continues ? std::min(start_ns_.value_or(window.start), scopes_end) : window.start,
         scopes_end},
        paths);
    timeline_.spans[top].start = window.start;
    timeline_.spans[top].end = window.end;
    const std::optional<Totals>& stored = catalog_.stored.totals;
    if (capture_.shift_ns) {
      const std::int64_t placed =
          std::clamp<std::int64_t>(saturating_add(window.start, *capture_.shift_ns), 0, time_limit);
      timeline_.is_excerpt = true;
      timeline_.unread_ns += std::max<std::int64_t>(placed - timeline_.duration_ns, 0);
      timeline_.duration_ns = placed;
    }
    const std::int64_t start =
        std::min(timeline_.duration_ns + (stored ? stored->window.duration_ns : 0), time_limit);
    shift_ = start - window.start;
    finish_calls(window, top);
    finish_operations(window, top, paths);
    if (auto warning = find_impossible_duration(timeline_, operations()))
      losses_.add_first(std::move(*warning));
    timeline_.launches_without_work +=
        count_launches_without_work(timeline_, calls(), operations());
    if (with_waits_ && catalog_.count<CallStack, ThreadTime>() != 0) add_stacks();
    if (with_waits_ && catalog_.count<Packet>() != 0) add_packets(window, top);
    add_memory_events(window, top);
    if (stored) timeline_.totals_only.add(*stored, timeline_.duration_ns);
    counters_.add_samples(window, start);
    finish_window(window, top);
    timeline_.duration_ns = std::min(start + window.length(), time_limit);
  }

 private:
  std::span<HostCall> calls() { return tail(timeline_.calls, first_call_); }
  std::span<DeviceOperation> operations() { return tail(timeline_.operations, first_operation_); }

  void read_host_records() {
    capture_.for_each_block([&](ThreadId thread, std::string_view records) {
      for_each_record(records, [&](RecordKind kind, std::string_view body) {
        switch (kind) {
          case RecordKind::call: return add_call(decode<Call>(body), thread);
          case RecordKind::signal:
            return with_waits_ ? signals_.push_back(decode<Signal>(body)) : void();
          case RecordKind::wait:
            return with_waits_ ? waits_.push_back(decode<core::Wait>(body)) : void();
          case RecordKind::allocation:
            return allocations_.push_back(decode<core::Allocation>(body));
          case RecordKind::collective:
            timeline_.collectives.emplace_back(timeline_.windows.size() - 1,
                                               decode<Collective>(body));
            return;
          case RecordKind::measured_cost:
            timeline_.measured_cost_ns =
                saturating_add(timeline_.measured_cost_ns,
                               std::max<std::int64_t>(decode<MeasuredCost>(body).ns, 0));
            return;
          case RecordKind::counter:
          case RecordKind::sample: return counters_.read(kind, body);
          default: return scopes_.read(thread, kind, body);
        }
      });
    });
  }

  [[gnu::always_inline]] Timed place(Timing timing, ClockId clock, Stamp start, std::int64_t length,
                                     std::optional<std::int64_t> not_before,
                                     std::int64_t max_lead_ns = max_skew_ns) {
    if (timing != Timing::kept) return {{}, timing <= Timing::pending ? timing : Timing::invalid};
    const auto placed = catalog_.clock(clock).place(start, length, not_before);
    // In a part of a window, a call may have been under way for long.
    if (!placed ||
        (start_ns_ &&
         (catalog_.continues ? placed->end : placed->start) < *start_ns_ - max_lead_ns) ||
        (catalog_.closed_ns && placed->end - max_skew_ns > *catalog_.closed_ns)) {
      return {{}, Timing::invalid};
    }
    return {*placed, Timing::kept};
  }

  void add_call(const Call& record, ThreadId writer) {
    if (catalog_.source(record.source).hidden) return;
    if (slice_start_ns_ && record.timing == Timing::kept &&
        catalog_.clock(record.clock).place(record.start).value_or(time_limit) < *slice_start_ns_) {
      return;
    }
    HostCall& call = timeline_.calls.emplace_back();
    call.name = catalog_.name(record.name);
    call.backend = catalog_.source(record.source).name;
    call.thread = catalog_.thread(record.thread != ThreadId::none ? record.thread : writer);
    call.correlation = raw(record.correlation);
    call.nested = record.is_internal;
    if (record.result) call.result = static_cast<std::int32_t>(*record.result);
    std::optional<std::int64_t>& latest = latest_call_[call.thread];
    static_cast<Timed&>(call) =
        place(record.timing, record.clock, record.start, record.length, latest);
    if (call.kept()) latest = call.start;
    include(call);
    if (calls().size() > 1 && outer_first(call) < outer_first(*(&call - 1)))
      calls_in_order_ = false;
  }

  void include(const Timed& event) {
    if (event.kept())
      extent_ = {std::min(extent_.start, event.start), std::max(extent_.end, event.end)};
  }

  auto first_call_from(Index backend, std::uint64_t correlation) {
    return std::ranges::lower_bound(calls(), std::pair(backend, correlation), {}, key_of);
  }

  /// The outermost call with this id, or no_index.
  Index find_call(SourceId source, Correlation correlation) {
    const auto key = std::pair(catalog_.source(source).name, raw(correlation));
    // Records mostly come in the order of their calls, so look just past the last match first. All
    // the nodes of a graph share one call.
    constexpr std::ptrdiff_t near = 16;
    const auto after = calls().begin() + last_found_;
    auto found = after;
    if (calls().end() - after > near && key_of(*after) <= key && key <= key_of(after[near])) {
      while (key_of(*found) < key) ++found;
    } else {
      found = first_call_from(key.first, key.second);
    }
    last_found_ = found - calls().begin();
    if (correlation == Correlation::none || found == calls().end() || key_of(*found) != key)
      return no_index;
    return static_cast<Index>(&*found - timeline_.calls.data());
  }

  const HostCall* timed_call(Index call) const {
    return call != no_index && timeline_.calls[call].kept() ? &timeline_.calls[call] : nullptr;
  }

  void place_clocks_without_pairs() {
    std::map<ClockId, std::vector<Bracket>> brackets;
    capture_.for_each<Operation>([&](const Operation& record) {
      const QueueDef& queue = catalog_.queue(record.queue).def;
      if (record.timing != Timing::kept || !catalog_.clock(queue.clock).empty()) return;
      const HostCall* call = timed_call(find_call(queue.source, record.correlation));
      if (call == nullptr) return;
      const auto start = static_cast<std::uint64_t>(raw(record.start));
      if (record.ended_before_call) {
        const auto end = static_cast<Stamp>(start + static_cast<std::uint64_t>(record.length));
        return brackets[queue.clock].push_back({end, {}, call->end});
      }
      Bracket bracket{
          stamp_since(static_cast<std::uint64_t>(record.queued_before.value_or(0)), start), {}, {}};
      if (!record.handed_over || !record.queued_before) bracket.earliest_ns = call->start;
      if (record.queued_before) bracket.latest_ns = call->end;
      brackets[queue.clock].push_back(bracket);
    });
    for (auto& [clock, found] : brackets)
      catalog_.set_pairs(clock, pairs_from_brackets(std::move(found)));
  }

  /// For an operation without a call: whether it belongs to the time before or after the window.
  bool is_from_outside(const Operation& record, const QueueDef& queue) {
    const Catalog::Source& source = catalog_.source(queue.source);
    if (!source.leaks_operations && !slice_start_ns_) return false;
    if (record.correlation == Correlation::none) {
      const auto start = record.timing == Timing::kept
                             ? catalog_.clock(queue.clock).place(record.start)
                             : std::nullopt;
      return start && start_ns_ && *start < *start_ns_ && !source.earlier_calls;
    }
    if (!catalog_.has_all_calls || (catalog_.continues && record.timing == Timing::pending))
      return false;
    const std::uint64_t id = raw(record.correlation);
    const auto next = first_call_from(source.name, id);
    const auto& earlier = source.earlier_calls;
    const bool has_lower = (next != calls().begin() && (next - 1)->backend == source.name) ||
                           (earlier && earlier->first <= id);
    const bool has_higher = (next != calls().end() && next->backend == source.name) ||
                            (earlier && earlier->second >= id);
    return !has_lower || !has_higher;
  }

  void add_operation(const Operation& record) {
    const Catalog::QueueEntry& queue = catalog_.queue(record.queue);
    const Index call = find_call(queue.def.source, record.correlation);
    if (catalog_.source(queue.def.source).hidden ||
        (call == no_index && is_from_outside(record, queue.def)))
      return;

    DeviceOperation& operation = timeline_.operations.emplace_back();
    operation.call = call;
    operation.config = catalog_.config(record.config, queue.def.source);
    operation.queue = queue.index;
    operation.correlation = raw(record.correlation);
    operation.bytes = record.bytes;
    const HostCall* launch = timed_call(operation.call);
    const bool is_late = call == no_index && catalog_.source(queue.def.source).earlier_calls;
    static_cast<Timed&>(operation) =
        place(record.timing, queue.def.clock, record.start, record.length,
              launch != nullptr ? std::optional(launch->start) : std::nullopt,
              is_late ? max_record_delay_ns : max_skew_ns);
    if (!counters_.take(queue.def.source, operation)) return timeline_.operations.pop_back();
    include(operation);
    if (launch == nullptr) return;
    scopes_.note_launch(launch->thread);
    // Work that is handed over may have run before the call that names it.
    if (operation.kept())
      catalog_.check_clock(queue.def.clock, operation.start,
                           record.handed_over ? 0 : launch->start - operation.start);
  }

  void add_operations() {
    std::size_t before = timeline_.operations.size();
    capture_.for_each<Operation, Counter>([&]<class Record>(const Record& record) {
      if constexpr (std::is_same_v<Record, Operation>) {
        before = timeline_.operations.size();
        add_operation(record);
      } else if (timeline_.operations.size() > before) {
        counters_.add(timeline_.operations.back(), record);
      }
    });
  }

  /// From the start to the stop, widened to hold every call and operation.
  Interval extent() {
    if (start_ns_) include({{*start_ns_, *start_ns_}});
    if (stop_ns_) include({{*stop_ns_, *stop_ns_}});
    if (const auto scopes = scopes_.extent())
      include({{start_ns_.value_or(scopes->start), stop_ns_.value_or(scopes->end)}});
    return extent_.start <= extent_.end ? extent_ : Interval{};
  }

  /// A call lies wholly inside or outside a scope, so its middle is the safest time at which to
  /// look the scope up. If the call crosses the window's edge, only the part inside has scopes.
  std::int64_t middle_of(Interval call) const {
    if (start_ns_ && call.start < *start_ns_ && *start_ns_ <= call.end && catalog_.continues)
      call.start = *start_ns_;
    if (stop_ns_ && call.start <= *stop_ns_ && *stop_ns_ < call.end) call.end = *stop_ns_;
    return call.start + call.length() / 2;
  }

  void move_to_timeline(Timed& event, std::int64_t place_without_times) const {
    if (!event.kept()) event.start = event.end = place_without_times;
    event.start += shift_;
    event.end += shift_;
  }

  void finish_calls(Interval window, Index top) {
    const HostCall* outer = nullptr;
    std::int64_t outer_end = 0;  // before it was moved
    for (HostCall& call : calls()) {
      call.nested |= outer != nullptr && call.correlation != 0 && key_of(call) == key_of(*outer) &&
                     call.thread == outer->thread && call.end <= outer_end;
      if (!call.nested) std::tie(outer, outer_end) = std::pair(&call, call.end);
      call.span = top;
      if (call.kept()) scopes_.assign_span(call, middle_of(call));
      move_to_timeline(call, window.end);
    }
  }

  void finish_operations(Interval window, Index top, PathIndex& paths) {
    bool has_migrations = false;
    bool in_order = true;
    for (DeviceOperation& operation : operations()) {
      operation.span = operation.call != no_index ? timeline_.calls[operation.call].span : top;
      if (const auto& captured_in = timeline_.configs[operation.config].captured_in)
        operation.span = scopes_.graph_node_span(operation.span, *captured_in, paths);
      const HostCall* launch = operation.kept() ? nullptr : timed_call(operation.call);
      move_to_timeline(operation, launch != nullptr ? launch->end - shift_ : window.end);
      has_migrations = has_migrations || migrates_on_demand(operation);
      if (&operation != operations().data() && by_start(operation) < by_start(*(&operation - 1)))
        in_order = false;
    }
    if (has_migrations) assign_migrations();
    if (has_migrations || !in_order) std::ranges::sort(operations(), {}, by_start);
  }

  bool migrates_on_demand(const DeviceOperation& operation) const {
    return operation.correlation == 0 && operation.kept() &&
           timeline_.kind_of(operation) == ActivityKind::migrate;
  }

  /// An on-demand migration has no API call, so it gets the scope of the kernel that was running.
  void assign_migrations() {
    std::ranges::stable_sort(operations(), {}, &DeviceOperation::start);
    std::unordered_map<Index, const DeviceOperation*> lasting_longest;
    for (DeviceOperation& operation : operations()) {
      const DeviceOperation*& kernel = lasting_longest[timeline_.device_of(operation)];
      if (timeline_.kind_of(operation) == ActivityKind::kernel && operation.kept()) {
        if (kernel == nullptr || operation.end > kernel->end) kernel = &operation;
      } else if (migrates_on_demand(operation) && kernel != nullptr &&
                 operation.start < kernel->end) {
        operation.span = kernel->span;
      }
    }
  }

  void add_stacks() {
    capture_.for_each_block([&](ThreadId thread, std::string_view records) {
      for_each<CallStack, ThreadTime, StackSample>(records, [&]<class Record>(
                                                                const Record& record) {
        if constexpr (std::is_same_v<Record, CallStack>) {
          if (const Index call = find_call(record.source, record.correlation); call != no_index)
            timeline_.calls[call].stack = catalog_.stacks.stack(record.stack);
        } else if (const auto time = catalog_.clock(ClockId::host).place(record.time)) {
          if constexpr (std::is_same_v<Record, ThreadTime>) {
            timeline_.stacks.cpu_times[catalog_.thread(thread)].push_back(
                {*time + shift_, record.cpu_ns});
          } else if (const Index stack = catalog_.stacks.stack(record.stack); stack != no_index) {
            timeline_.stacks.samples[catalog_.thread(thread)].push_back({*time + shift_, stack});
          }
        }
      });
    });
  }

  void add_packets(Interval window, Index top) {
    std::map<std::pair<Index, std::uint64_t>, Index> queues;
    std::map<Index, Index> names;  // from mangled to readable
    capture_.for_each<Packet>([&](const Packet& record) {
      const auto doorbell = catalog_.clock(ClockId::host).place(record.time);
      const Index call = find_call(record.source, record.correlation);
      if (catalog_.source(record.source).hidden || !doorbell ||
          (call == no_index && *doorbell < window.start))
        return;
      const Index device = catalog_.device(record.source, record.device);
      const auto [queue, added] = queues.try_emplace({device, record.queue});
      if (added) queue->second = add_to(timeline_.queues, {device, 0, record.queue, false});
      const auto [name, is_new] = names.try_emplace(catalog_.name(record.name));
      if (is_new) name->second = timeline_.names.intern(demangle(timeline_.names[name->first]));
      QueuePacket packet{
          place(record.timing, record.run_clock, record.run_start, record.run_length, doorbell),
          std::clamp(*doorbell, window.start, window.end) + shift_,
          name->second,
          queue->second,
          call != no_index ? timeline_.calls[call].span : top,
          record.index,
          raw(record.correlation)};
      move_to_timeline(packet, packet.doorbell - shift_);
      timeline_.packets.push_back(packet);
    });
  }

  void add_memory_events(Interval window, Index top) {
    const std::size_t first = timeline_.memory_events.size();
    for (const core::Allocation& record : allocations_) {
      const Catalog::Source& source = catalog_.source(record.source);
      const Index call = find_call(record.source, record.correlation);
      const auto time = catalog_.clock(record.clock).place(record.time);
      if (source.hidden || (call == no_index && !record.freed && (!time || *time < window.start)))
        continue;
      const std::int64_t placed = std::clamp(time.value_or(window.end), window.start, window.end);
      timeline_.memory_events.push_back({placed - window.start + timeline_.duration_ns, top,
                                         call != no_index ? timeline_.calls[call].span : top,
                                         source.name, record});
      if (call == no_index) continue;
      timeline_.memory_events.back().stack = timeline_.calls[call].stack;
      timeline_.memory_events.back().call_name = timeline_.calls[call].name;
    }
    std::ranges::stable_sort(tail(timeline_.memory_events, first), {}, &MemoryEvent::time);
  }

  void finish_window(Interval window, Index top) {
    if (top == 0) timeline_.origin_ns = window.start - timeline_.duration_ns;
    timeline_.windows.back().monotonic_ns = window.start;
    for (Span& span : tail(timeline_.spans, top)) move_to_timeline(span, window.end);
    for (Join& join : tail(timeline_.joins, timeline_.windows.back().join)) {
      join.start += shift_;
      join.end += shift_;
    }
    if (stop_ns_) timeline_.windows.back().stop_ns = *stop_ns_ + shift_;
  }

  const Capture& capture_;
  bool with_waits_;
  Timeline& timeline_;
  Losses& losses_;
  Catalog catalog_;
  ScopeNesting scopes_;
  WindowCounters counters_;
  std::size_t first_call_;
  std::size_t first_operation_;
  std::ptrdiff_t last_found_ = 0;  // the first of the calls with its id
  bool calls_in_order_ = true;
  Interval extent_{time_limit, -time_limit};
  std::int64_t shift_ = 0;  // from CLOCK_MONOTONIC to the timeline
  std::optional<std::int64_t> start_ns_;
  std::optional<std::int64_t> stop_ns_;
  std::optional<std::int64_t> slice_start_ns_;
  IdMap<Index, std::optional<std::int64_t>> latest_call_;  // of each thread
  std::vector<Signal> signals_;
  std::vector<core::Wait> waits_;
  std::vector<core::Allocation> allocations_;
};

}  // namespace

Timeline build_part(const Capture& capture, Losses& losses) {
  Timeline timeline;
  PathIndex paths;
  WindowBuilder(capture, timeline, losses, false, Attribution::thread).build(paths);
  return timeline;
}

Timeline build_part(const Capture& capture, Losses& losses, Attribution attribution,
                    std::int64_t start_ns) {
  require_room(capture, bytes_to_join_event);
  Timeline timeline;
  timeline.duration_ns = start_ns;
  PathIndex paths;
  WindowBuilder(capture, timeline, losses, true, attribution).build(paths);
  return timeline;
}

Timeline build_timeline(const Captures& windows, Attribution attribution) {
  require_room(windows, bytes_to_join_event);
  Timeline timeline;
  Losses losses;
  PathIndex paths;
  for (const auto& capture : windows)
    WindowBuilder(*capture, timeline, losses, true, attribution).build(paths);
  timeline.totals = totals_of(timeline);
  losses.conclude(timeline);
  respell_options(timeline.diagnostics, timeline.origin());
  return timeline;
}

}  // namespace gpuprof::analysis
