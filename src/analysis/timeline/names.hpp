#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

namespace gpuprof::analysis {

/// A position in one of an analysis's vectors.
using Index = std::uint32_t;
inline constexpr Index no_index = ~Index{0};

template <class T>
Index add_to(std::vector<T>& items, T item) {
  items.push_back(std::move(item));
  return static_cast<Index>(items.size() - 1);
}

/// Splits a scope path that has a NUL after each name.
inline std::vector<std::string> path_in(std::string_view names) {
  std::vector<std::string> path;
  for (std::size_t end = 0; (end = names.find('\0')) != std::string_view::npos;
       names.remove_prefix(end + 1))
    path.emplace_back(names.substr(0, end));
  return path;
}

/// Each distinct string once, so that equal indexes mean equal text.
class Names {
 public:
  Names() = default;
  Names(const Names& other) {
    for (const std::string& text : other.texts_) intern(text);
  }
  Names(Names&&) = default;
  Names& operator=(Names&&) = default;

  Index intern(std::string_view text) {
    if (const Index known = find(text); known != no_index) return known;
    const auto index = static_cast<Index>(texts_.size());
    indexes_.emplace(texts_.emplace_back(text), index);
    return index;
  }

  Index find(std::string_view text) const {
    const auto known = indexes_.find(text);
    return known != indexes_.end() ? known->second : no_index;
  }

  Index size() const { return static_cast<Index>(texts_.size()); }
  const std::string& operator[](Index index) const { return texts_[index]; }

 private:
  std::deque<std::string> texts_;
  std::unordered_map<std::string_view, Index> indexes_;
};

}  // namespace gpuprof::analysis
