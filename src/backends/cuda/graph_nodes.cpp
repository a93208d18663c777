#include "backends/cuda/graph_nodes.hpp"

namespace gpuprof::cuda {

void GraphNodes::created(std::uint64_t node, const std::string& path) {
  const std::lock_guard lock(mutex_);
  if (!path.empty() && (!latest_ || *latest_ != path))
    latest_ = std::make_shared<std::string>(path);
  paths_[node] = path.empty() ? nullptr : latest_;
}

void GraphNodes::cloned(std::uint64_t node, std::uint64_t original) {
  const std::lock_guard lock(mutex_);
  const auto known = paths_.find(original);
  paths_[node] = known != paths_.end() ? Path(known->second) : nullptr;
}

void GraphNodes::destroyed(std::uint64_t node) {
  constexpr std::size_t max_destroyed = std::size_t{1} << 17;
  const std::lock_guard lock(mutex_);
  destroyed_.push_back(node);
  if (destroyed_.size() <= max_destroyed) return;
  paths_.erase(destroyed_.front());
  destroyed_.pop_front();
}

void GraphNodes::clear() {
  const std::lock_guard lock(mutex_);
  paths_.clear();
  destroyed_.clear();
}

std::optional<GraphNodes::Path> GraphNodes::find(std::uint64_t node) const {
  const std::lock_guard lock(mutex_);
  const auto known = paths_.find(node);
  return known != paths_.end() ? std::optional(known->second) : std::nullopt;
}

}  // namespace gpuprof::cuda
