// Sorts kernel launches into the rows of their kernel and of each scope around them.
#pragma once

#include <gpuprof/counters.hpp>

#include <algorithm>
#include <map>
#include <unordered_set>

#include "analysis/critical_path/selection.hpp"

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
  Launched(const Timeline& source, critical_path::Selection chosen, bool demangle);

  using Values = std::vector<std::pair<Index, double>>;

  /// Calls visit(operation) in order of time. It skips a launch's further counter passes.
  template <class Visit>
  void for_each(Visit&& visit) const {
    for (const DeviceOperation& operation : timeline.operations) {
      if (timeline.kind_of(operation) == ActivityKind::kernel && selection.holds_event(operation) &&
          !later_passes_.contains(&operation))
        visit(operation);
    }
  }

  /// The counters from all of the launch's passes.
  const Values& counters_of(const DeviceOperation& operation) const;
  std::optional<double> counter(const DeviceOperation& operation, Index name) const;
  /// The source of the launch's duration, and the duration.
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
  std::map<std::tuple<bool, Index, Index>, std::uint64_t> calls_;
  std::unordered_map<const DeviceOperation*, Values> joined_;
  std::unordered_set<const DeviceOperation*> later_passes_;
  Values none_;
};

/// Keeps a Sum for each row. Launches never share a row if their times have different sources, or
/// if their `variant` differs.
template <class Sum>
class Grouping {
 public:
  explicit Grouping(const Launched& launched) : launched_(launched) {}

  // Each counts the launch in its rows, and returns the sum or calls add(sum). Launches must come
  // in order of time.

  Sum& add_to_kernel(const DeviceOperation& operation, std::uint64_t variant) {
    return cover(false, launched_.name_of(operation), operation, variant);
  }

  Sum& add_to_scope(const DeviceOperation& operation, Index span, std::uint64_t variant) {
    return cover(true, launched_.timeline.spans[span].path, operation, variant);
  }

  /// To the scope of `span`, and those around it.
  template <class Add>
  void add_to_scopes(const DeviceOperation& operation, Index span, std::uint64_t variant,
                     Add&& add) {
    launched_.for_each_path(span, [&](Index path) { add(cover(true, path, operation, variant)); });
  }

  template <class Add>
  void add_to_both(const DeviceOperation& operation, std::uint64_t variant, Add&& add) {
    add(add_to_kernel(operation, variant));
    add_to_scopes(operation, operation.span, variant, add);
  }

  /// Calls finish(row, sum, variant, device) for each row, whose Launches are filled in.
  template <class Row, class Finish>
  KernelsAndScopes<Row> rows(Finish&& finish) const {
    KernelsAndScopes<Row> made;
    for (const auto& [key, entry] : entries_) {
      Row& row = (key.is_scope ? made.scopes : made.kernels).emplace_back();
      row.calls = entry.calls;
      if (key.time != Launched::Time::none) row.time_ns = entry.time_ns;
      row.replayed = key.time == Launched::Time::replayed;
      launched_.describe(row, key.is_scope, key.subject, key.device);
      finish(row, entry.sum, key.variant, key.device);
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
    std::uint64_t variant;

    auto fields() const { return std::tie(is_scope, order, subject, device, time, variant); }
    bool operator<(const Key& other) const { return fields() < other.fields(); }
  };
  struct Entry {
    std::uint64_t calls = 0;
    std::int64_t time_ns = 0;
    std::int64_t end_ns = -analysis::time_limit;
    Sum sum{};
  };

  Sum& cover(bool is_scope, Index subject, const DeviceOperation& operation,
             std::uint64_t variant) {
    auto [time, length] = launched_.time_of(operation);
    Entry& entry = entries_[{is_scope, is_scope ? launched_.tree_order[subject] : 0, subject,
                             launched_.device_of(operation), time, variant}];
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
