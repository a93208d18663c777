#pragma once

#include <set>

#include "analysis/stacks/stack_resolver.hpp"

namespace gpuprof::analysis {

void add_totals(CallTotals& sum, const CallTotals& more);

/// Adds up device work, waits and allocations by stack and name, over timelines or their parts.
class StackSums {
 public:
  /// With `scopes_stand_in`, an event without a stack gets its scopes as frames.
  StackSums(bool demangled, bool scopes_stand_in)
      : demangled_(demangled), scopes_stand_in_(scopes_stand_in) {}

  void add(const Timeline& timeline);

  /// Each has the most device time first.
  std::vector<StackTotals> stacks() const;
  std::vector<CallSite> call_sites() const;

 private:
  struct Key {
    std::vector<const StackFrame*> frames;
    std::string name;
    bool is_operation;
    bool is_backward;

    bool operator<(const Key& other) const {
      return std::tie(frames, name, is_operation, is_backward) <
             std::tie(other.frames, other.name, other.is_operation, other.is_backward);
    }
  };

  bool demangled_;
  bool scopes_stand_in_;
  std::set<StackFrame, FrameOrder> frames_;
  std::map<Key, CallTotals> sums_;
};

}  // namespace gpuprof::analysis
