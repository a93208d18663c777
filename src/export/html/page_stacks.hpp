// The page's call stacks, and the device time of each, from which it draws the flame graph.
#pragma once

#include "analysis/stacks/stack_resolver.hpp"
#include "export/html/page_tables.hpp"

namespace gpuprof::exporting {

void write_frame(JsonWriter& json, const StackFrame& frame);

/// The stacks of all processes, as one tree. A stack is the position of its innermost node.
class PageStacks {
 public:
  struct Origin {
    Index stack = no_index;
    bool is_backward = false;  // the stack is that of the forward operator
  };

  /// Call this before asking for the stacks of a process's events.
  void begin_process(const Timeline& timeline);
  Origin of(const analysis::HostCall& call) { return interned(resolver_->origin_of(call)); }
  Origin of(const analysis::DeviceOperation& one) { return interned(resolver_->origin_of(one)); }

  /// Writes the member "launches": the process's device time by scope, stack and name.
  void write_launches(JsonWriter& json, const Timeline& timeline, const PageTables::Groups& groups);

  /// Writes the members "frames" and "stacks".
  void write(JsonWriter& json) const;

 private:
  struct Node {
    Index caller;
    Index frame;
    Index call_site;  // a frame
  };

  Origin interned(analysis::StackResolver::Origin origin);

  std::optional<analysis::StackResolver> resolver_;
  std::unordered_map<Index, Index> of_recorded_;  // by the present process's own indexes
  std::map<StackFrame, Index, analysis::FrameOrder> frame_positions_;
  std::vector<const StackFrame*> frames_;
  std::map<std::pair<Index, Index>, Index> node_positions_;  // by caller and frame
  std::vector<Node> nodes_;
};

}  // namespace gpuprof::exporting
