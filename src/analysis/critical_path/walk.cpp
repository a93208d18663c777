#include "analysis/critical_path/walk.hpp"

#include <algorithm>

namespace gpuprof::critical_path {

Walker::Walker(const Graph& graph)
    : graph_(graph), budget_(64 * (std::uint64_t{graph.size()} + 1024)) {}

void Walker::emit(std::int64_t start, Step step) {
  start = std::max(start, left_.start);
  if (start >= left_.end) return;
  step.start = start;
  step.end = left_.end;
  left_.end = start;
  Step* later = steps_->empty() ? nullptr : &steps_->back();
  if (later != nullptr && step.cause == Cause::host && later->cause == Cause::host &&
      later->span == step.span && later->operation == step.operation && later->call == step.call &&
      later->start == step.end) {
    later->start = start;
    later->inferred = later->inferred || step.inferred;
  } else {
    steps_->push_back(step);
  }
}

Index Walker::operation_behind(Index node) const {
  while (graph_.kind[node] == NodeKind::join && graph_.deciding[node] != no_index)
    node = graph_.edges[graph_.deciding[node]].from;
  return graph_.kind[node] == NodeKind::operation_end ? graph_.item[node] : no_index;
}

void Walker::emit_unrecorded_work(Index node, std::int64_t ready) {
  const Timeline& timeline = graph_.timeline;
  if (const auto found = graph_.after_host_function.find(node);
      found != graph_.after_host_function.end()) {
    return emit(std::max(ready, timeline.calls[found->second].end),
                {{}, Cause::host, true, timeline.calls[found->second].span, found->second});
  }
  // CUDA and HIP start ready work within microseconds, so the device must have been running
  // something else. OpenCL may wait for a flush, or compile the kernel first.
  constexpr std::int64_t longest_latency_ns = 1'000'000;
  if (graph_.kind[node] != NodeKind::operation_start ||
      graph_.time[node] - ready <= longest_latency_ns)
    return;
  const analysis::DeviceOperation& operation = timeline.operations[graph_.item[node]];
  if (has_streams(timeline, operation))
    emit(ready, {{}, Cause::untraced, false, operation.span, no_index, graph_.item[node]});
}

Index Walker::step_to_start(Index node, const Edge& edge) {
  const analysis::DeviceOperation& operation = graph_.timeline.operations[graph_.item[node]];
  Step step{{}, Cause::launch_latency, edge.inferred, operation.span, no_index, graph_.item[node]};
  emit_unrecorded_work(node,
                       graph_.time[edge.from + (edge.kind == EdgeKind::launch_inside ? 1 : 0)]);
  if (edge.kind == EdgeKind::launch_inside) {
    emit(graph_.time[edge.from + 1], step);
    step.cause = Cause::api_call;
    step.call = graph_.item[edge.from + 1];
  } else if (operation.call == no_index || graph_.call_node[operation.call] == no_index) {
    step.cause = Cause::untraced;  // it may just as well have been launched late
  } else if (edge.kind != EdgeKind::launch) {
    step.cause = edge.kind == EdgeKind::queue ? Cause::queue_gap : Cause::stream_wait;
  }
  emit(graph_.time[edge.from], step);
  return edge.from;
}

Index Walker::step_back(Index node) {
  const Timeline& timeline = graph_.timeline;
  const Index deciding = graph_.deciding[node];
  if (deciding == no_index) return no_index;
  const Edge* edge = deciding != Graph::previous ? &graph_.edges[deciding] : nullptr;
  const Index from = edge != nullptr ? edge->from : node - 1;
  const Index item = graph_.item[node];
  Step step{.inferred = edge != nullptr && edge->inferred, .span = graph_.span_of(node)};
  switch (graph_.kind[node]) {
    case NodeKind::operation_start: return step_to_start(node, graph_.edges[deciding]);
    case NodeKind::host:
      step.cause = Cause::host;
      // Until an idle thread is woken, the time is that of the scope that wakes it.
      if (edge != nullptr && timeline.spans[item].path == analysis::root_path &&
          graph_.kind[from + 1] == NodeKind::host)
        step.span = graph_.item[from + 1];
      break;
    case NodeKind::call_end:
      if (!graph_.after_host_function.empty()) emit_unrecorded_work(node, graph_.time[from]);
      step.cause = Cause::api_call;
      step.call = item;
      // What a free does after its wait is its own work, and no cost of the operation.
      if (!graph_.roles[item].frees)
        step.operation = edge != nullptr ? operation_behind(from) : graph_.launched[item];
      break;
    case NodeKind::operation_end: {
      const ActivityKind kind = timeline.kind_of(timeline.operations[item]);
      step.cause =
          kind == ActivityKind::kernel || kind == ActivityKind::other ? Cause::kernel : Cause::copy;
      if (timeline.runs_on_host(timeline.operations[item])) step.cause = Cause::host;
      step.operation = item;
      break;
    }
    default: break;
  }
  emit(graph_.time[from], step);
  return from;
}

void Walker::walk(const Period& period, std::vector<Step>& steps) {
  left_ = period;
  steps_ = &steps;
  for (Index node = period.node; node != no_index && left_.length() > 0 && budget_ != 0; --budget_)
    node = step_back(node);
  emit(left_.start, {});
}

bool has_streams(const Timeline& timeline, const analysis::DeviceOperation& operation) {
  return timeline.facts.api(timeline.names[timeline.configs[operation.config].backend])
      .default_stream.has_value();
}

std::vector<Step> critical_path(const Graph& graph, const Selection& selection) {
  std::vector<Step> steps;
  // Pages that are never touched cost nothing, and growing would copy the steps.
  if (selection.passes.empty()) steps.reserve(graph.size() + selection.periods.size());
  Walker walker(graph);
  for (std::size_t period = selection.periods.size(); period-- > 0;)
    walker.walk(selection.periods[period], steps);
  std::ranges::reverse(steps);
  return steps;
}

Index name_of(const Timeline& timeline, const Step& step, bool demangled) {
  if (step.cause == Cause::untraced) return no_index;
  if (step.call != no_index) return timeline.calls[step.call].name;
  if (step.operation == no_index) return timeline.paths[timeline.spans[step.span].path].name;
  return timeline.configs[timeline.operations[step.operation].config].shown_name(demangled);
}

std::string text_of(const Timeline& timeline, Cause cause, Index name) {
  if (name != no_index) return timeline.names[name];
  return cause == Cause::host ? "(no scope)" : "(not recorded)";
}

ScopePath scope_of(const Timeline& timeline, Index span) {
  return span != no_index ? timeline.path_names(timeline.spans[span].path) : ScopePath();
}

}  // namespace gpuprof::critical_path
