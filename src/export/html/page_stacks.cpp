#include "export/html/page_stacks.hpp"

#include "analysis/timeline/arithmetic.hpp"

namespace gpuprof::exporting {

void write_frame(JsonWriter& json, const StackFrame& frame) {
  json.begin_object()
      .member("function", printable(analysis::function_of(frame)))
      .member("place", printable(analysis::place_of(frame)))
      .member("path", frame.file)
      .member("line", frame.line)
      .member("library", frame.is_library)
      .end();
}

void PageStacks::begin_process(const Timeline& timeline) {
  resolver_.emplace(timeline);
  of_recorded_.clear();
}

PageStacks::Origin PageStacks::interned(analysis::StackResolver::Origin origin) {
  if (origin.stack == no_index) return {};
  const auto [known, is_new] = of_recorded_.try_emplace(origin.stack, no_index);
  if (is_new) {
    const std::span<const StackFrame> frames = resolver_->frames_of(origin.stack);
    for (std::size_t depth = 0; depth < frames.size(); ++depth) {
      const auto [frame, is_new_frame] =
          frame_positions_.try_emplace(frames[depth], frames_.size());
      if (is_new_frame) frames_.push_back(&frame->first);
      const auto [node, is_new_node] =
          node_positions_.try_emplace({known->second, frame->second}, nodes_.size());
      if (is_new_node) {
        const StackFrame* site = analysis::call_site_in(frames.first(depth + 1));
        nodes_.push_back({known->second, frame->second,
                          site != nullptr ? frame_positions_.at(*site) : no_index});
      }
      known->second = node->second;
    }
  }
  return {known->second, origin.is_backward};
}

void PageStacks::write_launches(JsonWriter& json, const Timeline& timeline,
                                const PageTables::Groups& groups) {
  struct Sum {
    std::int64_t ns = 0;
    std::uint64_t operations = 0;
  };
  std::map<std::tuple<Index, Index, Index>, Sum> sums;
  for (const analysis::DeviceOperation& operation : timeline.operations) {
    const std::optional<std::int64_t> ns = traced_or_replayed_length(timeline, operation);
    const Index group = groups.of_config[operation.config];
    if (!ns || group == no_index || timeline.runs_on_host(operation)) continue;
    Sum& sum =
        sums[{groups.of_path[timeline.spans[operation.span].path], of(operation).stack, group}];
    sum = {analysis::saturating_add(sum.ns, *ns), sum.operations + 1};
  }
  json.key("launches").begin_array();
  for (const auto& [key, sum] : sums) {
    const auto [scope, stack, group] = key;
    json.begin_array().value(position_or_minus_one(scope)).value(position_or_minus_one(stack));
    json.value(group).value(sum.ns).value(sum.operations).end();
  }
  json.end();
}

void PageStacks::write(JsonWriter& json) const {
  json.array("frames", frames_, 1,
             [](JsonWriter& list, const StackFrame* frame) { write_frame(list, *frame); });
  json.array("stacks", nodes_, 0, [](JsonWriter& list, const Node& node) {
    list.value(std::array{position_or_minus_one(node.caller), position_or_minus_one(node.frame),
                          position_or_minus_one(node.call_site)});
  });
}

}  // namespace gpuprof::exporting
