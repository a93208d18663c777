#include "analysis/critical_path/selection.hpp"

#include <gpuprof/error.hpp>

#include <algorithm>

#include "analysis/aggregate/stats.hpp"
#include "analysis/formatting/formatting.hpp"
#include "base/pattern.hpp"

namespace gpuprof::critical_path {
namespace {

using analysis::Span;

std::vector<Period> whole(const Graph& graph) {
  const Timeline& timeline = graph.timeline;
  std::vector<Period> periods;
  std::int64_t covered = 0;
  const auto cover = [&](std::int64_t until, Index node) {
    until = std::min(until, timeline.duration_ns);
    if (until > covered) periods.push_back({{covered, until}, node});
    covered = std::max(covered, until);
  };
  for (std::size_t window = 0; window < timeline.windows.size(); ++window) {
    const Span& top = timeline.spans[timeline.windows[window].span];
    if (timeline.is_excerpt) covered = std::max(covered, top.start);
    cover(top.start, no_index);
    cover(top.end, graph.window_node[window]);
  }
  cover(timeline.duration_ns, no_index);
  return periods;
}

std::vector<Period> periods_of_passes(const Graph& graph, const Selection& selection) {
  const Timeline& timeline = graph.timeline;
  std::vector<Period> passes;
  passes.reserve(selection.passes.size());
  for (const Index index : selection.passes) {
    const Span& span = timeline.spans[index];
    passes.push_back({{span.start, span.end}, node_at(graph, index, span.end)});
  }
  for (Index index = 0; index < timeline.operations.size(); ++index) {
    const analysis::DeviceOperation& operation = timeline.operations[index];
    const Index pass = selection.pass_of[operation.span];
    if (pass == no_index || !operation.kept() || operation.end <= passes[pass].end) continue;
    passes[pass].end = operation.end;
    passes[pass].node = graph.operation_node[index] + 1;
  }
  std::ranges::stable_sort(passes, {}, &Period::start);
  std::vector<Period> merged;
  for (const Period& pass : passes) {
    if (merged.empty() || pass.start >= merged.back().end) {
      merged.push_back(pass);
    } else if (pass.end > merged.back().end) {
      merged.back() = {{merged.back().start, pass.end}, pass.node};
    }
  }
  return merged;
}

/// The part of a window's period that lies in `time`, which must overlap it.
Period clipped(const Graph& graph, const Period& period, Interval time) {
  Period part{{std::max(period.start, time.start), std::min(period.end, time.end)}, period.node};
  Index node = period.node;
  for (; node != no_index && graph.time[node] > part.start; node = graph.deciding_input(node)) {
    if (graph.time[node] >= part.end) part.node = node;
  }
  part.start_node = node;
  return part;
}

std::string full_path_of(const Timeline& timeline, Index index) {
  const Span& span = timeline.spans[index];
  const bool is_outermost = timeline.spans[span.parent].path == analysis::root_path;
  return (is_outermost ? "" : full_path_of(timeline, span.parent) + "/") +
         timeline.full_name_of(span);
}

}  // namespace

std::int64_t Selection::length() const {
  std::int64_t sum = 0;
  for (const Period& period : periods) sum += period.length();
  return sum;
}

Interval wanted_time(std::optional<std::int64_t> start_ns, std::optional<std::int64_t> end_ns,
                     std::int64_t duration_ns) {
  const Interval wanted{start_ns.value_or(0), end_ns.value_or(analysis::time_limit)};
  if (wanted.start < 0 || wanted.start >= wanted.end)
    throw Error("the start must be 0 or later, and before the end");
  if (wanted.start > duration_ns) {
    throw Error("the start is at " + formatting::time_text(wanted.start) +
                ", and the profile lasts only " + formatting::time_text(duration_ns));
  }
  return wanted;
}

std::vector<bool> spans_named(const Timeline& timeline, const std::string& name) {
  const bool has_parts = name.find('/') != std::string::npos;
  std::vector<bool> paths(timeline.paths.size());
  std::vector<bool> named(timeline.spans.size());
  for (const bool with_details : {false, true}) {
    for (const bool exactly : {true, false}) {
      const auto is = [&](const std::string& text) {
        return exactly ? text == name : matches_name(name, text);
      };
      for (Index path = analysis::root_path + 1; !with_details && path < paths.size(); ++path) {
        paths[path] = is(timeline.names[timeline.paths[path].name]) ||
                      (has_parts && is(analysis::joined(timeline.path_names(path))));
      }
      for (Index index = 0; index < named.size(); ++index) {
        const Span& span = timeline.spans[index];
        if (span.path == analysis::root_path) continue;
        named[index] = !with_details ? static_cast<bool>(paths[span.path])
                                     : is(timeline.full_name_of(span)) ||
                                           (has_parts && is(full_path_of(timeline, index)));
      }
      if (std::ranges::count(named, true) != 0) return named;
    }
  }
  return named;
}

Index node_at(const Graph& graph, Index span, std::int64_t time) {
  const auto [first, end] = graph.threads[graph.timeline.spans[span].thread];
  const auto begin = graph.time.begin();
  const auto found = static_cast<Index>(std::lower_bound(begin + first, begin + end, time) - begin);
  if (found != end) return found;
  // A range can outlast all that its thread does.
  const auto& windows = graph.timeline.windows;
  const auto after = std::ranges::upper_bound(windows, span, {}, &analysis::WindowStarts::span);
  return graph.window_node[after - windows.begin() - 1];
}

void require_pass(const std::string& scope, std::size_t pass, std::size_t passes) {
  if (passes == 0)
    throw Error("the profile has no pass through a scope named \"" + scope +
                "\": the scopes view lists the names");
  if (pass > passes)
    throw Error("there is no pass " + std::to_string(pass) + " through \"" + scope +
                "\": the last is number " + std::to_string(passes));
}

Selection select_passes(const Timeline& timeline, const ReportOptions& options) {
  if (options.scope.empty()) {
    if (options.scope_call != 0) throw Error("a pass can be chosen only together with its scope");
    return {};
  }
  const std::vector<bool> named = spans_named(timeline, options.scope);
  std::vector<Index> found;
  for (Index index = 0; index < timeline.spans.size(); ++index) {
    const Span& span = timeline.spans[index];
    if (named[index] && span.kept() && !span.graph_only) found.push_back(index);
  }
  if (found.empty() && timeline.lacks_events())
    throw Error("the profile has no pass through a scope named \"" + options.scope +
                "\": it kept only totals");
  const std::size_t pass = timeline.pass_in_excerpt.value_or(options.scope_call);
  require_pass(options.scope, pass, found.size());
  if (pass != 0) {
    std::ranges::stable_sort(found, {}, [&](Index index) { return timeline.spans[index].start; });
    found = std::vector{found[pass - 1]};
  }
  return select_spans(timeline, found);
}

Selection select_spans(const Timeline& timeline, const std::vector<Index>& spans) {
  Selection selection;
  selection.pass_of.assign(timeline.spans.size(), no_index);
  auto next = spans.begin();
  for (Index index = 0; index < timeline.spans.size(); ++index) {
    const Index parent = timeline.spans[index].parent;
    Index& pass = selection.pass_of[index];
    if (parent != no_index) pass = selection.pass_of[parent];
    if (next == spans.end() || *next != index) continue;
    ++next;
    if (pass == no_index) pass = analysis::add_to(selection.passes, index);
  }
  return selection;
}

Selection select_events(const Timeline& timeline, const ReportOptions& options) {
  Selection selection = select_passes(timeline, options);
  if (!options.start_ns && !options.end_ns) return selection;
  const Interval wanted = wanted_time(options.start_ns, options.end_ns, timeline.duration_ns);
  if (selection.passes.empty()) return {.times = {wanted}};
  std::erase_if(selection.passes,
                [&](Index span) { return !overlaps(timeline.spans[span], wanted); });
  if (selection.passes.empty())
    throw Error("no pass through \"" + options.scope + "\" lies in the time that was chosen");
  return select_spans(timeline, selection.passes);
}

Selection select_times(const Graph& graph, std::vector<Interval> times) {
  std::ranges::sort(times, {}, &Interval::start);
  Selection selection{.times = std::move(times)};
  for (const Period& period : whole(graph)) {
    for (const Interval time : selection.times) {
      if (overlaps(period, time)) selection.periods.push_back(clipped(graph, period, time));
    }
  }
  return selection;
}

Selection select(const Graph& graph, const ReportOptions& options) {
  Selection selection = select_events(graph.timeline, options);
  if (!selection.times.empty()) return select_times(graph, selection.times);
  selection.periods = selection.passes.empty() ? whole(graph) : periods_of_passes(graph, selection);
  return selection;
}

}  // namespace gpuprof::critical_path
