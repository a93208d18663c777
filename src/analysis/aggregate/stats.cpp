#include "analysis/aggregate/stats.hpp"

#include <algorithm>

#include "core/device/kernel_names.hpp"

namespace gpuprof::analysis {
namespace {

template <class Stats>
void sort_by_time(std::vector<Stats>& rows) {
  const auto key = [](const Stats& row) {
    return std::tuple<std::int64_t, const std::string&, const std::string&>(
        row.time ? -row.time->total_ns : 1, row.name, row.backend);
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
      row.time.compact();
      result.push_back({std::string(name), kind, totals_.names[backend], row.calls,
                        row.time.describe(), row.bytes, row.runs_on_host});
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
  if (row.gpu_ns || row.operations == 0) {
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
    if (scope == Totals::whole) continue;

    ScopeStats& row = result.emplace_back(figures_of(totals, scope));
    row.path = path_of(totals, scope);
    for (const auto& [key, activity] : totals.scopes[scope].own) own.add(key, activity);
    row.own_activities = own.take();
  }
  return result;
}

}  // namespace gpuprof::analysis
