#include "analysis/aggregate/tally.hpp"

#include <algorithm>

#include "analysis/timeline/work.hpp"
#include "base/id_map.hpp"

namespace gpuprof::analysis {
namespace {

using core::ScopeTotal;

std::uint64_t pair_of(Index high, Index low) {
  return (std::uint64_t{high} << 32) | low;
}

struct Samples {
  Totals::Row row;
  std::vector<std::int64_t> lengths;
  std::size_t compacted = std::size_t{1} << 16;

  void add(const Timed& event) {
    ++row.calls;
    if (event.kept()) lengths.push_back(event.length());
    // In batches, which stay in the cache.
    if (lengths.size() == std::size_t{1} << 15) {
      row.time.merge(Distribution(lengths));
      lengths.clear();
      if (row.time.distinct_values() < 2 * compacted) return;
      row.time.compact();
      compacted = row.time.distinct_values();
    }
  }

  void move_into(Totals::Row& sum) {
    row.time.merge(Distribution(std::move(lengths)));
    sum.merge(row);
    sum.compact();
  }

  void move_into(Distribution& sum) {
    sum.merge(row.time);
    sum.merge(Distribution(std::move(lengths)));
    sum.compact();
  }
};

/// Times count from the start of the first part.
class Tally {
 public:
  Tally(const Timeline& part, Totals& totals, CarryOver& carry_over,
        std::optional<std::int64_t> horizon_ns)
      : part_(part),
        totals_(totals),
        carry_over_(carry_over),
        first_(!carry_over.origin_ns),
        last_(!horizon_ns),
        shift_(part.origin_ns - carry_over.origin_ns.value_or(part.origin_ns)),
        horizon_(horizon_ns ? *horizon_ns - part.origin_ns + shift_ : time_limit) {
    if (first_) carry_over.origin_ns = part.origin_ns;
    places_.push_back(Totals::outside);
    for (Index path = root_path + 1; path < part.paths.size(); ++path) {
      const Path& node = part.paths[path];
      places_.push_back(totals.child(
          node.parent == root_path ? Totals::whole : places_[node.parent], part.names[node.name]));
    }
    carry_over.scopes.resize(totals.scopes.size());
  }

  void run() {
    add_host_times();
    add_calls();
    add_activities();
    add_device_times();
    add_window_spans();
    add_memory();
    totals_.add(core::WindowTotal{.knows_allocations = part_.knows_allocations,
                                  .launches_without_work = part_.launches_without_work});
    carry_over_.end_ns = std::max(
        carry_over_.end_ns, shift_ + part_.duration_ns - part_.totals_only.window.duration_ns);
    if (last_)
      totals_.window.duration_ns +=
          std::min(carry_over_.end_ns, time_limit - totals_.window.duration_ns);
  }

 private:
  Index scope_of(Index span) const { return places_[part_.spans[span].path]; }
  ScopeTotal& figures(Index scope) { return totals_.scopes[scope].figures; }
  Index name(Index theirs) { return totals_.names.intern(part_.names[theirs]); }

  void count(const Timed& event) {
    core::WindowTotal& counts = totals_.window;
    switch (event.timing) {
      case Timing::kept: ++counts.kept; break;
      case Timing::invalid: ++counts.invalid; break;
      case Timing::untimed: ++counts.untimed; break;
      case Timing::pending: ++counts.pending; break;
    }
  }

  void add_host_times() {
    for (const Span& span : part_.spans) {
      if (span.path == root_path) continue;
      ScopeTotal& row = figures(places_[span.path]);
      row.first_use_ns = std::min(row.first_use_ns, span.start + shift_);
      if (span.graph_only) continue;
      if (first_ || !span.carried) {
        ++row.calls;
        count(span);
      }
      if (last_ && span.cut) {
        ++row.cut;
      } else if (first_ && span.carried) {
        ++row.cut;
        ++totals_.window.cut_at_start;
      }
      if (span.kept()) row.host_ns = saturating_add(row.host_ns.value_or(0), span.length());
    }
  }

  void add_calls() {
    std::map<std::pair<Index, Index>, Samples> groups;
    IdMap<std::uint64_t, Samples*> known;
    for (const HostCall& call : part_.calls) {
      count(call);
      if (call.nested) continue;
      Samples*& group = known[pair_of(call.backend, call.name)];
      if (group == nullptr) group = &groups[{call.name, call.backend}];
      group->add(call);
    }
    for (auto& [key, group] : groups)
      group.move_into(totals_.calls[{name(key.first), name(key.second)}]);
  }

  void add_activities() {
    std::map<std::pair<Index, Totals::ActivityKey>, Samples> groups;
    // For each launch configuration, the group of its latest operation.
    struct Recent {
      Index scope = no_index;
      Index queue = no_index;
      Samples* group = nullptr;
    };
    std::vector<Recent> recents(part_.configs.size());
    std::int64_t& measured_cost_ns = totals_.window.measured_cost_ns;
    measured_cost_ns = saturating_add(measured_cost_ns, part_.measured_cost_ns);
    for (const DeviceOperation& operation : part_.operations) {
      count(operation);
      if (operation.replayed && operation.call != no_index)
        measured_cost_ns = saturating_add(measured_cost_ns, part_.calls[operation.call].length());
      const LaunchConfig& config = part_.configs[operation.config];
      const Index scope = scope_of(operation.span);
      Recent& recent = recents[operation.config];
      if (recent.group == nullptr || recent.scope != scope || recent.queue != operation.queue) {
        const Device& device = part_.devices[part_.device_of(operation)];
        recent = {
            scope, operation.queue,
            &groups[{scope, {config.mangled_name, config.def.kind, config.backend, device.index}}]};
      }
      Samples& group = *recent.group;
      group.add(operation);
      group.row.runs_on_host = config.def.runs_on_host;
      if (const auto replayed = replayed_length(part_, operation))
        group.row.replayed.merge(Distribution({*replayed}));
      if (operation.bytes || config.def.kind != ActivityKind::kernel)
        group.row.bytes = add_known(group.row.bytes, operation.bytes);
    }
    for (auto& [place, group] : groups) {
      const Totals::ActivityKey& key = place.second;
      group.move_into(totals_.activity(place.first, part_.names[key.name],
                                       {{}, key.kind, name(key.backend), key.device}));
    }
  }

  Interval shifted(Interval interval) const {
    return {interval.start + shift_, interval.end + shift_};
  }

  [[gnu::flatten]] void add_operation(Index scope, const DeviceOperation& operation) {
    ScopeTotal& row = figures(scope);
    const ActivityKind kind = part_.kind_of(operation);
    ++row.operations;
    row.kernels += kind == ActivityKind::kernel ? 1 : 0;
    if (is_copy(kind)) {
      const std::uint64_t batched = part_.configs[operation.config].def.batched_copies;
      row.copies = saturating_add(row.copies, std::max<std::uint64_t>(batched, 1));
      row.copied_bytes = add_known(row.copied_bytes, operation.bytes);
    }
    if (!operation.kept() || part_.runs_on_host(operation)) return;
    row.gpu_ns = saturating_add(row.gpu_ns.value_or(0), operation.length());
    carry_over_.scopes[scope].busy.add(shifted(operation), horizon_, row.busy_ns);
  }

  void add_device_times() {
    // Operations come by start, so the spans are first reached in the order that Coverage needs.
    std::vector<std::pair<Index, Interval>> extents;
    std::vector<Index> extent_of(part_.spans.size(), no_index);
    std::vector<std::int64_t> busy_ns(part_.spans.size());
    std::map<Index, CarryOver::OpenCall> crossing;  // by span
    for (const DeviceOperation& operation : part_.operations) {
      add_operation(Totals::whole, operation);
      const HostCall* call = operation.call != no_index ? &part_.calls[operation.call] : nullptr;
      const bool is_timed = operation.kept() && !part_.runs_on_host(operation);
      if (call != nullptr && call->beside_scope && is_timed)
        totals_.add(core::WindowTotal{.beside_scopes_ns = operation.length()});
      bool inferred = call != nullptr && call->inferred;
      Index span = operation.span;
      do {
        add_operation(scope_of(span), operation);
        figures(scope_of(span)).inferred_operations +=
            inferred && !part_.spans[span].graph_only ? 1 : 0;
        inferred = inferred || part_.spans[span].inferred;
        if (operation.kept()) {
          const Interval time = shifted(operation);
          if (extent_of[span] == no_index)
            extent_of[span] = add_to(extents, {scope_of(span), {time.start, time.start}});
          Interval& extent = extents[extent_of[span]].second;
          // A range can outlive the call in which it began, and its later work is not that call's.
          const bool is_of_call =
              is_timed && (call == nullptr || call->start <= part_.spans[span].end);
          if (is_of_call && crosses_parts(part_.spans[span])) {
            CarryOver::OpenCall& open = resume(span, crossing);
            open.busy.add(time, horizon_of(part_.spans[span]), open.busy_ns);
          } else if (is_of_call) {
            busy_ns[span] += std::max<std::int64_t>(time.end - std::max(time.start, extent.end), 0);
          }
          extent.end = std::max(extent.end, time.end);
        }
        span = part_.spans[span].parent;
      } while (span != no_index && part_.spans[span].path != root_path);
    }
    add_times_per_call(busy_ns, crossing);
    std::vector<std::int64_t> horizons(carry_over_.scopes.size(), horizon_);
    if (!first_ || !last_) join_extents(extents, extent_of, horizons);
    for (const auto& [scope, extent] : extents)
      carry_over_.scopes[scope].span.add(extent, horizons[scope], figures(scope).span_ns);
    for (Index scope = 0; scope < carry_over_.scopes.size(); ++scope) {
      carry_over_.scopes[scope].busy.end_batch(horizon_, figures(scope).busy_ns);
      carry_over_.scopes[scope].span.end_batch(horizons[scope], figures(scope).span_ns);
    }
  }

  bool crosses_parts(const Span& span) const {
    return (span.carried && !first_) || (span.cut && !last_);
  }
  std::int64_t horizon_of(const Span& span) const { return span.cut ? horizon_ : time_limit; }
  std::pair<std::uint64_t, Index> open_key_of(Index span) {
    return {part_.threads[part_.spans[span].thread].id, scope_of(span)};
  }

  CarryOver::OpenCall& resume(Index span, std::map<Index, CarryOver::OpenCall>& crossing) {
    const auto [entry, added] = crossing.try_emplace(span);
    if (added && part_.spans[span].carried)
      entry->second = std::move(carry_over_.open_calls[open_key_of(span)]);
    return entry->second;
  }

  /// A call that stays open across parts is added once, in the part in which it ends.
  void add_times_per_call(const std::vector<std::int64_t>& busy_ns,
                          std::map<Index, CarryOver::OpenCall>& crossing) {
    decltype(carry_over_.open_calls) still_open;
    std::vector<std::pair<Samples, Samples>> by_path(part_.paths.size());
    for (Index index = 0; index < part_.spans.size(); ++index) {
      const Span& span = part_.spans[index];
      if (span.path == root_path || span.graph_only || !span.kept()) continue;
      Timed host = span;
      Timed busy{{0, busy_ns[index]}};
      if (span.carried && !first_) {
        const auto earlier = part_.earlier_ns.find(index);
        if (earlier == part_.earlier_ns.end()) continue;
        host.start = std::max(host.start - earlier->second, -shift_);
      }
      if (crosses_parts(span)) {
        CarryOver::OpenCall& open = resume(index, crossing);
        open.busy.end_batch(horizon_of(span), open.busy_ns);
        busy.end = open.busy_ns;
        if (span.cut && !last_) {
          still_open[open_key_of(index)] = std::move(open);
          continue;
        }
      }
      by_path[span.path].first.add(host);
      by_path[span.path].second.add(busy);
    }
    carry_over_.open_calls = std::move(still_open);
    for (Index path = root_path + 1; path < by_path.size(); ++path) {
      Totals::Scope& scope = totals_.scopes[places_[path]];
      by_path[path].first.move_into(scope.host_per_call);
      by_path[path].second.move_into(scope.busy_per_call);
    }
  }

  /// The whole profile's span reaches from the first operation of each window to its last.
  void add_window_spans() {
    for (std::size_t window = 0; window < part_.windows.size(); ++window) {
      std::optional<Interval>& work = carry_over_.window_work;
      const Index end = part_.after(window).operation;
      for (Index index = part_.windows[window].operation; index < end; ++index) {
        if (!part_.operations[index].kept()) continue;
        const Interval next = shifted(part_.operations[index]);
        work = work ? Interval{std::min(work->start, next.start), std::max(work->end, next.end)}
                    : next;
      }
      if (!work || !last_) continue;
      std::int64_t& span_ns = figures(Totals::whole).span_ns;
      span_ns = saturating_add(span_ns, std::exchange(work, {})->length());
    }
  }

  /// The span of a scope that stays open across parts reaches back to its work in the earlier ones.
  void join_extents(std::vector<std::pair<Index, Interval>>& extents,
                    const std::vector<Index>& extent_of, std::vector<std::int64_t>& horizons) {
    constexpr std::size_t max_waiting = 1024;
    const auto earlier = std::exchange(carry_over_.open_work, {});
    for (Index index = 0; index < part_.spans.size(); ++index) {
      const Span& span = part_.spans[index];
      const bool top = span.path == root_path;
      if (!top && !span.carried && !span.cut) continue;
      const std::pair key(top ? 0 : part_.threads[span.thread].id, scope_of(index));
      std::optional<Interval> work;
      if (const auto found = earlier.find(key); (top || span.carried) && found != earlier.end())
        work = found->second;
      if (extent_of[index] != no_index) {
        Interval& extent = extents[extent_of[index]].second;
        if (work) extent = {std::min(extent.start, work->start), std::max(extent.end, work->end)};
        work = extent;
      }
      if (!work || last_ || !(top || span.cut)) continue;
      carry_over_.open_work[key] = *work;
      // The open scope's extent may yet grow over the gaps between later extents, so those are held
      // back, up to a limit.
      if (carry_over_.scopes[key.second].span.waiting() < max_waiting)
        horizons[key.second] = std::min(horizons[key.second], work->start);
    }
    std::ranges::stable_sort(extents, {}, [](const auto& entry) { return entry.second.start; });
  }

  void release(const CarryOver::Block& block) {
    for (Index scope = block.scope; scope != no_index; scope = totals_.scopes[scope].parent) {
      carry_over_.scopes[scope].held_bytes -= block.bytes;
    }
  }

  void add_memory() {
    Index window = no_index;
    for (const MemoryEvent& event : part_.memory_events) {
      // What happened between two windows is not known, so each starts with nothing held.
      if (const Index before = std::exchange(window, event.window);
          before != no_index && before != window) {
        for (const auto& entry : std::exchange(carry_over_.blocks, {})) release(entry.second);
      }
      const core::Allocation& record = event.record;
      const std::pair key(name(event.backend), record.address);
      if (const auto known = carry_over_.blocks.extract(key)) release(known.mapped());
      if (!allocates_on_device(record)) continue;
      carry_over_.blocks[key] = {scope_of(event.span), record.bytes};
      for (Index scope = scope_of(event.span); scope != no_index;
           scope = totals_.scopes[scope].parent) {
        ScopeTotal& row = figures(scope);
        ++row.allocations;
        row.allocated_bytes = saturating_add(row.allocated_bytes, record.bytes);
        row.peak_bytes =
            std::max(row.peak_bytes, carry_over_.scopes[scope].held_bytes += record.bytes);
      }
    }
  }

  const Timeline& part_;
  Totals& totals_;
  CarryOver& carry_over_;
  bool first_;
  bool last_;
  std::int64_t shift_;
  std::int64_t horizon_;
  std::vector<Index> places_;  // each path's scope in the totals
};

}  // namespace

void Coverage::take(Interval interval, std::int64_t horizon, std::int64_t& length) {
  if (interval.start >= horizon) {
    if (waiting_.empty() || interval.start > waiting_.back().end) waiting_.push_back(interval);
    waiting_.back().end = std::max(waiting_.back().end, interval.end);
    return;
  }
  length += std::max<std::int64_t>(0, interval.end - std::max(interval.start, reach_));
  reach_ = std::max(reach_, interval.end);
}

void Coverage::add(Interval interval, std::int64_t horizon, std::int64_t& length) {
  for (; !earlier_.empty() && earlier_.back().start <= interval.start; earlier_.pop_back()) {
    take(earlier_.back(), horizon, length);
  }
  take(interval, horizon, length);
}

void Coverage::end_batch(std::int64_t horizon, std::int64_t& length) {
  for (; !earlier_.empty(); earlier_.pop_back()) take(earlier_.back(), horizon, length);
  earlier_.assign(waiting_.rbegin(), waiting_.rend());
  waiting_.clear();
}

void tally(const Timeline& part, Totals& totals, CarryOver& carry_over,
           std::optional<std::int64_t> horizon_ns) {
  Tally(part, totals, carry_over, horizon_ns).run();
  totals.add(part.totals_only, 0);
}

Totals totals_of(const Timeline& timeline) {
  Totals totals;
  CarryOver carry_over;
  tally(timeline, totals, carry_over, std::nullopt);
  return totals;
}

}  // namespace gpuprof::analysis
