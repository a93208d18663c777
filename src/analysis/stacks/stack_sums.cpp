#include "analysis/stacks/stack_sums.hpp"

#include <algorithm>

#include "analysis/timeline/work.hpp"

namespace gpuprof::analysis {
namespace {

auto weight_of(const CallTotals& totals) {
  return std::tuple(totals.gpu_ns, totals.operations, totals.wait_ns, totals.allocated_bytes);
}

}  // namespace

void add_totals(CallTotals& sum, const CallTotals& more) {
  for (const auto time : {&CallTotals::gpu_ns, &CallTotals::wait_ns})
    sum.*time = saturating_add(sum.*time, more.*time);
  for (const auto count :
       {&CallTotals::kernels, &CallTotals::operations, &CallTotals::copied_bytes,
        &CallTotals::waits, &CallTotals::allocations, &CallTotals::allocated_bytes})
    sum.*count = saturating_add(sum.*count, more.*count);
}

void StackSums::add(const Timeline& timeline) {
  StackResolver resolver(timeline);
  // By the timeline's own indexes first, which is far cheaper than by frames.
  std::map<std::tuple<Index, Index, Index, bool, bool>, CallTotals> by_index;
  const auto row = [&](StackResolver::Origin origin, Index span, Index name,
                       bool is_operation) -> CallTotals& {
    const Index path =
        origin.stack == no_index && scopes_stand_in_ ? timeline.spans[span].path : root_path;
    return by_index[{origin.stack, path, name, is_operation, origin.is_backward}];
  };
  for (const DeviceOperation& operation : timeline.operations) {
    const ActivityKind kind = timeline.kind_of(operation);
    add_totals(
        row(resolver.origin_of(operation), operation.span,
            timeline.configs[operation.config].shown_name(demangled_), true),
        {.gpu_ns = operation.kept() && !timeline.runs_on_host(operation) ? operation.length() : 0,
         .kernels = kind == ActivityKind::kernel ? 1U : 0U,
         .operations = 1,
         .copied_bytes = is_copy(kind) ? operation.bytes.value_or(0) : 0});
  }
  for (const Index index : synchronising_calls(timeline)) {
    const HostCall& call = timeline.calls[index];
    add_totals(row(resolver.origin_of(call), call.span, call.name, false),
               {.waits = 1, .wait_ns = call.length()});
  }
  for (const MemoryEvent& event : timeline.memory_events) {
    if (event.record.freed || event.call_name == no_index) continue;
    add_totals(row(resolver.origin_of(event.stack, event.span), event.span, event.call_name, false),
               {.allocations = 1, .allocated_bytes = event.record.bytes});
  }

  for (const auto& [indexes, totals] : by_index) {
    const auto& [stack, path, name, is_operation, is_backward] = indexes;
    Key key{{}, timeline.names[name], is_operation, is_backward};
    for (const std::string& scope : timeline.path_names(path))
      key.frames.push_back(&*frames_.insert({scope}).first);
    for (const StackFrame& frame : resolver.frames_of(stack))
      key.frames.push_back(&*frames_.insert(frame).first);
    add_totals(sums_[std::move(key)], totals);
  }
}

std::vector<StackTotals> StackSums::stacks() const {
  std::vector<StackTotals> rows;
  for (const auto& [key, totals] : sums_) {
    StackTotals& row =
        rows.emplace_back(StackTotals{totals, {}, key.name, key.is_operation, key.is_backward});
    for (const StackFrame* frame : key.frames) row.frames.push_back(*frame);
  }
  std::ranges::sort(rows, [](const StackTotals& left, const StackTotals& right) {
    const auto key = [](const StackTotals& row) {
      return std::tuple(weight_of(row), std::string_view(row.name), row.is_backward);
    };
    return key(left) != key(right)
               ? key(left) > key(right)
               : std::ranges::lexicographical_compare(left.frames, right.frames, FrameOrder());
  });
  return rows;
}

std::vector<CallSite> StackSums::call_sites() const {
  std::map<StackFrame, std::map<std::string, CallTotals>, FrameOrder> by_site;
  for (const StackTotals& stack : stacks()) {
    const StackFrame* site = call_site_in(stack.frames);
    add_totals(by_site[site != nullptr ? *site : StackFrame{}][stack.name], stack);
  }
  std::vector<CallSite> rows;
  for (const auto& [site, by_name] : by_site) {
    const auto heaviest = std::ranges::max_element(
        by_name, {}, [](const auto& entry) { return weight_of(entry.second); });
    CallSite& row = rows.emplace_back(CallSite{{}, site, heaviest->first});
    for (const auto& [name, totals] : by_name) add_totals(row, totals);
  }
  std::ranges::stable_sort(rows, std::greater(), weight_of);
  return rows;
}

}  // namespace gpuprof::analysis
