#include "analysis/critical_path/what_if.hpp"

#include <gpuprof/error.hpp>

#include <algorithm>
#include <cmath>

#include "base/pattern.hpp"

namespace gpuprof::critical_path {
namespace {

using analysis::time_limit;

/// "void ns::scale<float>(float*)" may also be called ns::scale or scale.
bool has_short_name(std::string_view full, std::string_view name) {
  constexpr std::string_view anonymous = "(anonymous namespace)";
  if (const std::size_t at = full.find(anonymous);
      at != std::string_view::npos && at == full.find_first_of("<("))
    full.remove_prefix(at + anonymous.size());
  full = full.substr(0, full.find_first_of("<("));
  if (name.empty() || !full.ends_with(name)) return false;
  full.remove_suffix(name.size());
  return full.empty() || full.ends_with(' ') || full.ends_with("::");
}

std::vector<bool> configs_named(const Timeline& timeline, const std::string& name) {
  std::vector<bool> named(timeline.configs.size());
  for (const bool exactly : {true, false}) {
    for (Index index = 0; index < named.size(); ++index) {
      const analysis::LaunchConfig& config = timeline.configs[index];
      const std::string& full = timeline.names[config.name];
      named[index] =
          exactly ? full == name || timeline.names[config.mangled_name] == name
                  : matches_name(name, full) ||
                        (config.def.kind == ActivityKind::kernel && has_short_name(full, name));
    }
    if (std::ranges::count(named, true) != 0) break;
  }
  return named;
}

void add(const Timeline& timeline, const Speedup& speedup, Changes& changes) {
  if (std::isnan(speedup.factor) || speedup.factor < 0.001)
    throw Error("the factor of \"" + speedup.name +
                "\" must be at least 0.001, where 2 is twice as fast");
  const bool only_kernels =
      speedup.name.starts_with("kernel:") && !speedup.name.starts_with("kernel::");
  const bool only_scopes =
      speedup.name.starts_with("scope:") && !speedup.name.starts_with("scope::");
  const std::string name =
      speedup.name.substr(only_kernels || only_scopes ? speedup.name.find(':') + 1 : 0);
  const std::vector<bool> configs =
      only_scopes ? std::vector<bool>() : configs_named(timeline, name);
  std::vector<bool> spans = only_kernels ? std::vector<bool>() : spans_named(timeline, name);
  const bool is_kernel = std::ranges::count(configs, true) != 0;
  const bool is_scope = std::ranges::count(spans, true) != 0;
  if (is_kernel && is_scope) {
    throw Error("\"" + name + "\" names a kernel and a scope: write kernel:" + name +
                " or scope:" + name);
  }
  if (!is_kernel && !is_scope) {
    throw Error("the profile has no " +
                std::string(only_kernels  ? "kernel"
                            : only_scopes ? "scope"
                                          : "kernel, copy or scope") +
                " named \"" + name +
                "\": the summary and the scopes view list the names, and * stands for any text");
  }
  std::vector<double>& scale = is_kernel ? changes.config_scale : changes.span_scale;
  scale.resize(is_kernel ? configs.size() : spans.size(), 1);
  for (Index span = 0; span < spans.size(); ++span) {
    if (const Index parent = timeline.spans[span].parent; parent != no_index && spans[parent])
      spans[span] = true;
  }
  for (Index index = 0; index < scale.size(); ++index) {
    if (is_kernel ? configs[index] : static_cast<bool>(spans[index]))
      scale[index] = std::min(scale[index] / speedup.factor, 1e6);
  }
}

double scale_of(const Graph& graph, Index node, const Changes& changes) {
  const Timeline& timeline = graph.timeline;
  double scale = 1;
  if (!changes.config_scale.empty() && graph.kind[node] == NodeKind::operation_end)
    scale = changes.config_scale[timeline.operations[graph.item[node]].config];
  if (!changes.span_scale.empty()) {
    if (const Index span = graph.span_of(node); span != no_index) scale *= changes.span_scale[span];
  }
  return scale;
}

void find_shifts(const Graph& graph, const Changes& changes, std::vector<double>& shifts) {
  shifts.resize(graph.size());
  for (const Index node : graph.order) {
    const double saved_share = 1 - scale_of(graph, node, changes);
    if (saved_share == 0 && graph.deciding[node] == Graph::previous &&
        graph.first_edge[node] == graph.first_edge[node + 1]) {
      shifts[node] = shifts[node - 1];  // as most nodes are
      continue;
    }
    const bool never_waits = !changes.never_waits.empty() &&
                             graph.kind[node] == NodeKind::call_end &&
                             changes.never_waits[graph.item[node]];
    std::optional<double> latest;
    graph.for_each_input(node, [&](Index from, std::int64_t spare, const Edge* edge) {
      if (never_waits && edge != nullptr) return;
      double shift = shifts[from] - static_cast<double>(spare);
      if (saved_share != 0)
        shift -= static_cast<double>(graph.time[node] - graph.time[from] - spare) * saved_share;
      latest = std::max(latest.value_or(shift), shift);
    });
    shifts[node] = latest.value_or(0);
  }
}

std::int64_t rounded(double ns) {
  return std::llround(
      std::clamp(ns, -static_cast<double>(time_limit), static_cast<double>(time_limit)));
}

std::int64_t length_of_passes(const Graph& graph, const Selection& selection,
                              const std::vector<double>& shifts) {
  const Timeline& timeline = graph.timeline;
  // Each window is evaluated from its own start, so one must not run into the next.
  std::vector<std::pair<Index, Interval>> passes;
  passes.reserve(selection.passes.size());
  for (const Index index : selection.passes) {
    const auto moved = [&](std::int64_t time) {
      return time + rounded(shifts[node_at(graph, index, time)]);
    };
    const auto after =
        std::ranges::upper_bound(timeline.windows, index, {}, &analysis::WindowStarts::span);
    passes.push_back({(after - 1)->span,
                      {moved(timeline.spans[index].start), moved(timeline.spans[index].end)}});
  }
  for (Index index = 0; index < timeline.operations.size(); ++index) {
    const Index pass = selection.pass_of[timeline.operations[index].span];
    const Index start = graph.operation_node[index];
    if (pass == no_index || start == no_index) continue;
    std::int64_t& end = passes[pass].second.end;
    end = std::max(end, graph.time[start + 1] + rounded(shifts[start + 1]));
  }
  std::ranges::sort(passes, {},
                    [](const auto& pass) { return std::pair(pass.first, pass.second.start); });
  std::int64_t length = 0;
  std::int64_t covered = 0;
  Index window = no_index;
  for (const auto& [top, pass] : passes) {
    covered = top == window ? std::max(covered, pass.start) : pass.start;
    window = top;
    if (pass.end > covered) length = analysis::saturating_add(length, pass.end - covered);
    covered = std::max(covered, pass.end);
  }
  return length;
}

/// For each of the sorted times, when the device work that had ended by then would now end.
std::vector<std::int64_t> ends_of_finished_work(const Graph& graph,
                                                const std::vector<std::int64_t>& times,
                                                const std::vector<double>& shifts) {
  std::vector<std::int64_t> ends(times.size(), -2 * time_limit);
  for (const Index start : graph.operation_node) {
    if (start == no_index) continue;
    const std::int64_t end = graph.time[start + 1];
    const auto place = std::ranges::lower_bound(times, end) - times.begin();
    if (place < std::ssize(ends))
      ends[place] = std::max(ends[place], end + rounded(shifts[start + 1]));
  }
  for (std::size_t place = 1; place < ends.size(); ++place)
    ends[place] = std::max(ends[place], ends[place - 1]);
  return ends;
}

std::int64_t length_of_periods(const Graph& graph, const Selection& selection,
                               const std::vector<double>& shifts) {
  std::vector<std::int64_t> edges;
  for (const Period& period : selection.periods)
    edges.insert(edges.end(), {period.start, period.end});
  // A host that no longer waits runs ahead, but a step is not over before its device work is.
  const std::vector<std::int64_t> floors = ends_of_finished_work(graph, edges, shifts);
  const auto moved = [&](std::size_t edge, Index node) {
    return node == no_index ? edges[edge]
                            : std::max(edges[edge] + rounded(shifts[node]), floors[edge]);
  };
  std::int64_t length = 0;
  for (std::size_t index = 0; index < selection.periods.size(); ++index) {
    const Period& period = selection.periods[index];
    const std::int64_t end = moved(2 * index + 1, period.node);
    const std::int64_t start = moved(2 * index, period.start_node);
    length = analysis::saturating_add(length, std::max<std::int64_t>(end - start, 0));
  }
  return length;
}

}  // namespace

Changes Changes::of(const Timeline& timeline, const std::vector<Speedup>& speedups) {
  Changes changes;
  for (const Speedup& speedup : speedups) add(timeline, speedup, changes);
  return changes;
}

std::int64_t WhatIfModel::predict(const Changes& changes) {
  find_shifts(graph_, changes, shifts_);
  return selection_.passes.empty() ? length_of_periods(graph_, selection_, shifts_)
                                   : length_of_passes(graph_, selection_, shifts_);
}

std::vector<std::int64_t> slack_of_nodes(const Graph& graph) {
  std::vector<std::int64_t> slack(graph.size(), time_limit);
  for (const Index end : graph.window_node) slack[end] = 0;
  for (std::size_t place = graph.order.size(); place-- > 0;) {
    const Index node = graph.order[place];
    graph.for_each_input(node, [&](Index from, std::int64_t spare, const Edge*) {
      slack[from] = std::min(slack[from], analysis::saturating_add(slack[node], spare));
    });
  }
  return slack;
}

}  // namespace gpuprof::critical_path
