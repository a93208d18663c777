#include <gpuprof/profile.hpp>

#include "analysis/advice/advice.hpp"
#include "analysis/critical_path/gaps.hpp"
#include "analysis/critical_path/path_totals.hpp"
#include "analysis/critical_path/replay.hpp"
#include "report/profile_data.hpp"

namespace gpuprof {
namespace {

template <class Item>
auto values_of(const analysis::Timeline& timeline, const std::vector<Item>& items, bool demangled) {
  std::vector<decltype(critical_path::value_of(timeline, items[0], demangled))> values;
  values.reserve(items.size());
  for (const Item& item : items)
    values.push_back(critical_path::value_of(timeline, item, demangled));
  return values;
}

}  // namespace

CriticalPath Profile::critical_path(const ReportOptions& options) const {
  const Report view = report(View::critical_path, options);
  const critical_path::Graph& graph = view.data_->graph();
  const critical_path::Selection selection = critical_path::select(graph, options);
  const std::vector<critical_path::Step> steps = critical_path::critical_path(graph, selection);
  critical_path::PathTotals totals = critical_path::totals_of(graph, steps, options.demangle);
  return {view,
          totals.window_ns,
          totals.bound,
          std::move(totals.by_cause),
          std::move(totals.by_name),
          std::move(totals.by_scope),
          critical_path::kernel_slack(graph, selection, steps, options.demangle),
          options.what_if.empty() ? std::nullopt
                                  : std::optional(what_if(options.what_if, options).predicted_ns)};
}

std::vector<Segment> CriticalPath::segments() const {
  const critical_path::Graph& graph = data_->graph();
  return values_of(graph.timeline,
                   critical_path::critical_path(graph, critical_path::select(graph, options_)),
                   options_.demangle);
}

Prediction Profile::what_if(const std::vector<Speedup>& speedups,
                            const ReportOptions& options) const {
  const auto data = detail::ProfileData::of(*this);
  const critical_path::Graph& graph = data->graph();
  const critical_path::Selection selection = critical_path::select(graph, options);
  return {selection.length(), critical_path::Replay(graph, selection)
                                  .predict(critical_path::Changes::of(graph.timeline, speedups))};
}

Gaps Profile::gaps(const ReportOptions& options) const {
  const Report view = report(View::gaps, options);
  const critical_path::Graph& graph = view.data_->graph();
  critical_path::GapAnalysis found =
      critical_path::find_gaps(graph, critical_path::select(graph, options), options.demangle);
  return {view, std::move(found.devices), std::move(found.queues), std::move(found.by_cause)};
}

std::vector<IdleGap> Gaps::gaps() const {
  const critical_path::Graph& graph = data_->graph();
  return values_of(
      graph.timeline,
      critical_path::find_gaps(graph, critical_path::select(graph, options_), options_.demangle)
          .gaps,
      options_.demangle);
}

Advice Profile::advice(const ReportOptions& options) const {
  const Report view = report(View::advice, options);
  const critical_path::Graph& graph = view.data_->graph();
  return {view, advice::findings_in(graph, critical_path::select(graph, options), options)};
}

}  // namespace gpuprof
