// Sorts kernel launches into the rows of their kernel and of each scope around them.
#pragma once

#include <gpuprof/counters.hpp>

#include <algorithm>
#include <map>
#include <unordered_set>

#include "analysis/critical_path/selection.hpp"
#include "analysis/timeline/arithmetic.hpp"

namespace gpuprof::counters {

using analysis::DeviceOperation;
using analysis::Index;
using analysis::no_index;
using analysis::Timeline;

template <class Row>
struct KernelsAndScopes {
  std::vector<Row> kernels;
  std::vector<Row> scopes;
};

/// The kernel launches that a view is about.
class Launched {
 public:
  enum class Time : std::uint8_t { traced, replayed, none };

  /// Throws Error if the options name a scope that is not there.
  Launched(const Timeline& source, const ReportOptions& options);

  using Values = std::vector<std::pair<Index, double>>;

  /// Calls visit(operation) in order of time, but for the later passes of a launch.
  template <class Visit>
  void for_each(Visit&& visit) const {
    for (const DeviceOperation& operation : timeline.operations) {
      if (timeline.kind_of(operation) == ActivityKind::kernel && selection.holds(operation.span) &&
          !later_passes_.contains(&operation))
        visit(operation);
    }
  }

  /// Of all its passes.
  const Values& counters_of(const DeviceOperation& operation) const;
  std::optional<double> counter(const DeviceOperation& operation, Index name) const;
  /// Where its time is from, and its length.
  std::pair<Time, std::int64_t> time_of(const DeviceOperation& operation) const;

  Index name_of(const DeviceOperation& operation) const {
    return timeline.configs[operation.config].shown_name(demangled_);
  }
  Index device_of(const DeviceOperation& operation) const { return timeline.device_of(operation); }

  /// Calls visit(path) for the span's path and those around it. The root stands for no scope.
  template <class Visit>
  void for_each_path(Index span, Visit&& visit) const {
    Index path = timeline.spans[span].path;
    do {
      visit(path);
      path = timeline.paths[path].parent;
    } while (path != no_index && path != analysis::root_path);
  }

  /// Fills in what names a row. `subject` is a name or, for a scope, a path.
  void describe(Launches& row, bool is_scope, Index subject, Index device) const;

  const Timeline& timeline;
  const critical_path::Selection selection;
  /// For each path, its place when the tree is listed depth first.
  std::vector<Index> tree_order;

 private:
  void join_passes();

  bool demangled_;
  Index duration_;
  std::map<std::tuple<bool, Index, Index>, std::uint64_t> calls_;
  std::unordered_map<const DeviceOperation*, Values> joined_;
  std::unordered_set<const DeviceOperation*> later_passes_;
  Values none_;
};

/// Keeps a Sum for each row. Launches with times of different origin, or of another `sort`, never
/// share one.
template <class Sum>
class Grouping {
 public:
  explicit Grouping(const Launched& launched) : launched_(launched) {}

  // Each counts the launch, and calls add(sum). Launches must come in order of time.

  template <class Add>
  void add_to_kernel(const DeviceOperation& operation, std::uint64_t sort, Add&& add) {
    add(cover(false, launched_.name_of(operation), operation, sort));
  }

  template <class Add>
  void add_to_scope(const DeviceOperation& operation, Index span, std::uint64_t sort, Add&& add) {
    add(cover(true, launched_.timeline.spans[span].path, operation, sort));
  }

  /// To the scope of `span`, and those around it.
  template <class Add>
  void add_to_scopes(const DeviceOperation& operation, Index span, std::uint64_t sort, Add&& add) {
    launched_.for_each_path(span, [&](Index path) { add(cover(true, path, operation, sort)); });
  }

  template <class Add>
  void add_to_both(const DeviceOperation& operation, std::uint64_t sort, Add&& add) {
    add_to_kernel(operation, sort, add);
    add_to_scopes(operation, operation.span, sort, add);
  }

  /// Calls finish(row, sum, sort, device) for each row, whose Launches are filled in.
  template <class Row, class Finish>
  KernelsAndScopes<Row> rows(Finish&& finish) const {
    KernelsAndScopes<Row> made;
    for (const auto& [key, entry] : entries_) {
      Row& row = (key.is_scope ? made.scopes : made.kernels).emplace_back();
      row.calls = entry.calls;
      if (key.time != Launched::Time::none) row.time_ns = entry.time_ns;
      row.replayed = key.time == Launched::Time::replayed;
      launched_.describe(row, key.is_scope, key.subject, key.device);
      finish(row, entry.sum, key.sort, key.device);
    }
    std::ranges::stable_sort(made.kernels, std::greater(), &Row::time_ns);
    return made;
  }

 private:
  struct Key {
    bool is_scope;
    Index order;
    Index subject;
    Index device;
    Launched::Time time;
    std::uint64_t sort;

    auto fields() const { return std::tie(is_scope, order, subject, device, time, sort); }
    bool operator<(const Key& other) const { return fields() < other.fields(); }
  };
  struct Entry {
    std::uint64_t calls = 0;
    std::int64_t time_ns = 0;
    std::int64_t end_ns = -analysis::time_limit;
    Sum sum{};
  };

  Sum& cover(bool is_scope, Index subject, const DeviceOperation& operation, std::uint64_t sort) {
    auto [time, length] = launched_.time_of(operation);
    Entry& entry = entries_[{is_scope, is_scope ? launched_.tree_order[subject] : 0, subject,
                             launched_.device_of(operation), time, sort}];
    if (time == Launched::Time::traced) {
      length = std::max<std::int64_t>(operation.end - std::max(operation.start, entry.end_ns), 0);
      entry.end_ns = std::max(entry.end_ns, operation.end);
    }
    ++entry.calls;
    entry.time_ns = analysis::saturating_add(entry.time_ns, length);
    return entry.sum;
  }

  const Launched& launched_;
  std::map<Key, Entry> entries_;
};

}  // namespace gpuprof::counters
