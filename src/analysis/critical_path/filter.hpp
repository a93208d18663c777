// Cuts a timeline down to a scope and a time range.
#pragma once

#include "analysis/critical_path/selection.hpp"

namespace gpuprof::critical_path {

/// Tracks which items of a vector are kept, and their indexes once the rest are removed.
class KeptItems {
 public:
  explicit KeptItems(std::size_t size) : stays(size) {}

  std::vector<bool> stays;

  template <class Item>
  void compact(std::vector<Item>& items) {
    before_.assign(1, 0);
    for (std::size_t index = 0; index < items.size(); ++index) {
      if (stays[index]) items[before_.back()] = items[index];
      before_.push_back(before_.back() + (stays[index] ? 1 : 0));
    }
    items.resize(before_.back());
  }

  void follow(Index& item) const {
    item = item != no_index && stays[item] ? before_[item] : no_index;
  }
  /// Updates the index of a window's first item, which may itself have been removed.
  void follow_boundary(Index& first) const { first = before_[first]; }

 private:
  std::vector<Index> before_;
};

struct Filtered {
  Interval shown;  // the part of the wanted time that the remaining events span
  KeptItems spans;
  KeptItems calls;
  KeptItems operations;
};

/// Keeps the selected scope calls' events that overlap `wanted`, the launches of those operations,
/// and the scopes around them all, and those `spans_anyway`. The totals are then of those, unless
/// there were none.
Filtered filter_timeline(Timeline& timeline, const Selection& selection, Interval wanted,
                         std::span<const Index> spans_anyway = {});

}  // namespace gpuprof::critical_path
