#include "analysis/stacks/stack_resolver.hpp"

#include <algorithm>

#include "analysis/stacks/symbolizer.hpp"
#include "core/device/frameworks.hpp"

namespace gpuprof::analysis {

const std::vector<StackFrame>& StackResolver::frames_at(Index location) {
  const auto [entry, added] = locations_.try_emplace(location);
  if (!added) return entry->second;
  const RecordedStacks::Location& recorded = timeline_.stacks.locations[location];
  const Module* module =
      recorded.module != no_index ? &timeline_.stacks.modules[recorded.module] : nullptr;
  std::vector<SourceLine> lines = recorded.lines;
  // Debug information may have been installed since a name without a line was stored.
  if (module != nullptr && symbolizer() != nullptr && (lines.empty() || lines.back().line == 0)) {
    if (auto found = symbolizer()(*module, recorded.address);
        !found.empty() && (lines.empty() || found.back().line != 0))
      lines = std::move(found);
  }
  if (lines.empty()) lines.emplace_back();
  for (SourceLine& line : lines) {
    // The compiler may copy one line's call to several addresses, which are then one frame.
    entry->second.push_back({std::move(line.function), std::move(line.file), line.line,
                             module != nullptr ? module->path : "",
                             line.line == 0 ? recorded.address : 0});
  }
  return entry->second;
}

const StackResolver::Resolved& StackResolver::resolved(Index stack) {
  const auto [entry, added] = stacks_.try_emplace(stack);
  Resolved& made = entry->second;
  if (!added) return made;
  const auto& links = timeline_.stacks.links;
  for (Index depth = 0;
       stack != no_index && depth < core::max_native_depth + core::max_python_depth;
       ++depth, stack = links[stack].caller) {
    const std::vector<StackFrame>& frames = frames_at(links[stack].location);
    made.frames.insert(made.frames.end(), frames.rbegin(), frames.rend());
  }
  std::ranges::reverse(made.frames);
  mark_library_frames(made.frames);
  made.call_site = call_site_in(made.frames);
  return made;
}

const std::vector<StackFrame>& StackResolver::frames_of(Index stack) {
  return resolved(stack).frames;
}

std::optional<StackResolver::Sequence> StackResolver::sequence_of(Index span) const {
  const Span& scope = timeline_.spans[span];
  const auto number = scope.full_name != no_index
                          ? core::sequence_number_in(timeline_.names[scope.full_name])
                          : std::nullopt;
  if (!number) return std::nullopt;
  const auto next = std::ranges::upper_bound(timeline_.windows, span, {}, &WindowStarts::span);
  return Sequence(static_cast<Index>(next - timeline_.windows.begin()), *number);
}

// Operators that need no gradient do not advance the number, so the last one that has it is meant.
void StackResolver::find_forward_stacks() {
  forward_stacks_.emplace();
  for (const HostCall& call : timeline_.calls) {
    if (call_site_of(call.stack) == nullptr) continue;
    for (Index span = call.span; span != no_index; span = timeline_.spans[span].parent) {
      const auto sequence = sequence_of(span);
      if (sequence && !core::is_backward_scope(timeline_.full_name_of(timeline_.spans[span])))
        (*forward_stacks_)[*sequence] = call.stack;
    }
  }
}

StackResolver::Origin StackResolver::origin_of(Index stack, Index span) {
  if (timeline_.stacks.links.empty() || call_site_of(stack) != nullptr) return {stack};
  for (; span != no_index; span = timeline_.spans[span].parent) {
    const auto sequence = sequence_of(span);
    if (!sequence || !core::is_backward_scope(timeline_.full_name_of(timeline_.spans[span])))
      continue;
    if (!forward_stacks_) find_forward_stacks();
    if (const auto forward = forward_stacks_->find(*sequence); forward != forward_stacks_->end())
      return {forward->second, true};
  }
  return {stack};
}

StackResolver::Origin StackResolver::origin_of(const DeviceOperation& operation) {
  const Index captured_by = timeline_.configs[operation.config].captured_by;
  if (call_site_of(captured_by) != nullptr || operation.call == no_index) return {captured_by};
  return origin_of(timeline_.calls[operation.call]);
}

}  // namespace gpuprof::analysis
