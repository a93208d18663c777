#pragma once

#include "analysis/stacks/frames.hpp"
#include "analysis/timeline/timeline.hpp"

namespace gpuprof::analysis {

/// Finds the stacks of a timeline's events, and their frames. Symbols are looked up on first use.
class StackResolver {
 public:
  explicit StackResolver(const Timeline& timeline) : timeline_(timeline) {}

  struct Origin {
    Index stack = no_index;
    bool is_backward = false;  // the stack is that of the forward operator
  };

  /// A graph's node has the stack that captured it, and other work that of its launch.
  Origin origin_of(const DeviceOperation& operation);
  Origin origin_of(const HostCall& call) { return origin_of(call.stack, call.span); }
  Origin origin_of(Index stack, Index span);

  /// The outermost first. Empty for no_index.
  const std::vector<StackFrame>& frames_of(Index stack);

  /// Null if the stack has no frame of the user's own.
  const StackFrame* call_site_of(Index stack) { return resolved(stack).call_site; }

 private:
  struct Resolved {
    std::vector<StackFrame> frames;
    const StackFrame* call_site = nullptr;
  };
  const Resolved& resolved(Index stack);
  const std::vector<StackFrame>& frames_at(Index location);

  /// The window, and the number that PyTorch gives a forward operator and its backward one.
  using Sequence = std::pair<Index, std::uint64_t>;
  std::optional<Sequence> sequence_of(Index span) const;
  void find_forward_stacks();

  const Timeline& timeline_;
  std::unordered_map<Index, Resolved> stacks_;
  std::unordered_map<Index, std::vector<StackFrame>> locations_;
  std::optional<std::map<Sequence, Index>> forward_stacks_;
};

}  // namespace gpuprof::analysis
