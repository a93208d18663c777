#include "analysis/aggregate/stats.hpp"

#include <algorithm>

#include "core/device/kernel_names.hpp"

namespace gpuprof::analysis {
namespace {

std::int64_t ranking_ns(const ApiStats& row) {
  return row.time ? row.time->total_ns : -1;
}

std::int64_t ranking_ns(const ActivityStats& row) {
  const auto all = traced_and_replayed(row);
  return all ? all->total_ns : -1;
}

template <class Stats>
void sort_by_time(std::vector<Stats>& rows) {
  const auto key = [](const Stats& row) {
    return std::tuple<std::int64_t, const std::string&, const std::string&>(-ranking_ns(row),
                                                                            row.name, row.backend);
  };
  std::ranges::stable_sort(rows, {}, key);
}

/// Adds rows up under the names that are shown, which two mangled names may share.
class ActivityRows {
 public:
  ActivityRows(const Totals& totals, bool demangled) : totals_(totals), demangled_(demangled) {}

  void add(const Totals::ActivityKey& key, const Totals::Row& row) {
    const auto [shown, added] = shown_.try_emplace(key.name);
    if (added)
      shown->second =
          demangled_ ? core::demangle(totals_.names[key.name]) : totals_.names[key.name];
    rows_[{shown->second, key.kind, key.backend}].merge(row);
  }

  std::vector<ActivityStats> take() {
    std::vector<ActivityStats> result;
    for (auto& [key, row] : std::exchange(rows_, {})) {
      const auto& [name, kind, backend] = key;
      row.compact();
      result.push_back({std::string(name), kind, totals_.names[backend], row.calls,
                        row.time.describe(), row.bytes, row.runs_on_host, row.replayed.describe()});
    }
    sort_by_time(result);
    return result;
  }

 private:
  const Totals& totals_;
  bool demangled_;
  std::unordered_map<Index, std::string> shown_;
  std::map<std::tuple<std::string_view, ActivityKind, Index>, Totals::Row> rows_;
};

ScopePath path_of(const Totals& totals, Index scope) {
  ScopePath path(totals.scopes[scope].depth);
  for (auto name = path.rbegin(); name != path.rend();
       ++name, scope = totals.scopes[scope].parent) {
    *name = totals.names[totals.scopes[scope].name];
  }
  return path;
}

}  // namespace

std::vector<ActivityStats> activity_stats(const Totals& totals, const ReportOptions& options) {
  if (!options.gpu_activities) return {};
  ActivityRows rows(totals, options.demangle);
  const std::optional<Device>& only = options.device;
  for (const Totals::Scope& scope : totals.scopes) {
    for (const auto& [key, row] : scope.own) {
      if (!only || (only->index == key.device && only->backend == totals.names[key.backend]))
        rows.add(key, row);
    }
  }
  return rows.take();
}

std::vector<ApiStats> api_stats(const Totals& totals, const DeclaredFacts& facts,
                                const ReportOptions& options) {
  if (!options.api_calls) return {};
  std::vector<ApiStats> rows;
  rows.reserve(totals.calls.size());
  for (const auto& [key, row] : totals.calls) {
    const std::string& name = totals.names[key.first];
    rows.push_back(
        {name, totals.names[key.second], row.calls, row.time.describe(), facts.is_partial(name)});
  }
  sort_by_time(rows);
  return rows;
}

std::optional<Durations> traced_and_replayed(const ActivityStats& row) {
  if (!row.time || !row.replayed_time) return row.time ? row.time : row.replayed_time;
  Durations all = *row.time;
  all.count = saturating_add(all.count, row.replayed_time->count);
  all.total_ns = saturating_add(all.total_ns, row.replayed_time->total_ns);
  all.min_ns = std::min(all.min_ns, row.replayed_time->min_ns);
  all.max_ns = std::max(all.max_ns, row.replayed_time->max_ns);
  all.mean_ns = static_cast<std::int64_t>(static_cast<std::uint64_t>(all.total_ns) / all.count);
  return all;
}

std::vector<FlatScope> flat_scope_stats(const Totals& totals) {
  const auto add = [](std::optional<std::int64_t>& sum, std::optional<std::int64_t> more) {
    if (more) sum = saturating_add(sum.value_or(0), *more);
  };
  std::map<Index, std::pair<FlatScope, Distribution>> by_name;
  for (Index index = Totals::outside + 1; index < totals.scopes.size(); ++index) {
    const Totals::Scope& scope = totals.scopes[index];
    if (scope.figures.calls == 0 && scope.figures.operations == 0) continue;  // filtered out
    auto& [row, host_per_call] = by_name[scope.name];
    row.calls = saturating_add(row.calls, scope.figures.calls);
    host_per_call.merge(scope.host_per_call);
    if (scope.own.empty()) add(row.own_gpu_ns, 0);
    for (const auto& [key, own] : scope.own) {
      if (const auto time = own.time.describe())
        add(row.own_gpu_ns, own.runs_on_host ? 0 : time->total_ns);
    }
    Index outer = scope.parent;
    while (outer != Totals::whole && totals.scopes[outer].name != scope.name)
      outer = totals.scopes[outer].parent;
    if (outer != Totals::whole) continue;
    row.kernels = saturating_add(row.kernels, scope.figures.kernels);
    add(row.host_ns, scope.figures.host_ns);
    add(row.gpu_ns, scope.figures.operations != 0 ? scope.figures.gpu_ns : 0);
  }
  std::vector<FlatScope> rows;
  for (auto& [name, entry] : by_name) {
    auto& [row, host_per_call] = entry;
    row.name = totals.names[name];
    host_per_call.compact();
    row.host_per_call = host_per_call.describe();
    rows.push_back(std::move(row));
  }
  std::ranges::stable_sort(rows, std::greater(),
                           [](const FlatScope& row) { return std::pair(row.gpu_ns, row.host_ns); });
  return rows;
}

std::string joined(const ScopePath& path) {
  std::string text;
  for (const std::string& name : path) text.append(&name == &path.front() ? "" : "/").append(name);
  return text;
}

ScopeStats figures_of(const Totals& totals, Index scope) {
  const core::ScopeTotal& row = totals.scopes[scope].figures;
  ScopeStats stats{.calls = row.calls,
                   .cut = row.cut,
                   .host_ns = row.host_ns,
                   .kernels = row.kernels,
                   .copies = row.copies,
                   .operations = row.operations,
                   .copied_bytes = row.copied_bytes};
  stats.inferred_operations = row.inferred_operations;
  stats.host_per_call = totals.scopes[scope].host_per_call.describe();
  if (row.gpu_ns || row.operations == 0) {
    stats.gpu_busy_per_call = totals.scopes[scope].busy_per_call.describe();
    stats.gpu_ns = row.gpu_ns.value_or(0);
    stats.gpu_busy_ns = row.busy_ns;
    stats.gpu_span_ns = row.span_ns;
  }
  if (totals.window.knows_allocations.value_or(false))
    stats.memory = {row.allocations, row.allocated_bytes, row.peak_bytes};
  return stats;
}

std::vector<ScopeStats> scope_stats(const Totals& totals, bool demangled) {
  std::vector<std::vector<Index>> children(totals.scopes.size());
  for (Index scope = Totals::outside + 1; scope < children.size(); ++scope) {
    children[totals.scopes[scope].parent].push_back(scope);
  }
  std::vector<bool> is_used(children.size());
  for (auto scope = static_cast<Index>(children.size()); scope-- > Totals::outside;) {
    const core::ScopeTotal& figures = totals.scopes[scope].figures;
    is_used[scope] =
        figures.calls != 0 || figures.operations != 0 || figures.allocations != 0 ||
        figures.host_ns.value_or(0) != 0 ||
        std::ranges::any_of(children[scope], [&](Index child) { return is_used[child]; });
  }
  std::vector<Index> stack{Totals::whole};
  if (totals.scopes[Totals::outside].figures.operations != 0)
    stack.insert(stack.begin(), Totals::outside);

  ActivityRows own(totals, demangled);
  std::vector<ScopeStats> result;
  while (!stack.empty()) {
    const Index scope = stack.back();
    stack.pop_back();
    std::ranges::stable_sort(children[scope], {}, [&](Index child) {
      return totals.scopes[child].figures.first_use_ns;
    });
    stack.insert(stack.end(), children[scope].rbegin(), children[scope].rend());
    // A filter leaves paths that have nothing.
    if (scope == Totals::whole || !is_used[scope]) continue;

    ScopeStats& row = result.emplace_back(figures_of(totals, scope));
    row.path = path_of(totals, scope);
    for (const auto& [key, activity] : totals.scopes[scope].own) own.add(key, activity);
    row.own_activities = own.take();
  }
  return result;
}

}  // namespace gpuprof::analysis
