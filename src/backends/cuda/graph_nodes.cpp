#include "backends/cuda/graph_nodes.hpp"

namespace gpuprof::cuda {

void GraphNodes::created(std::uint64_t node, const std::string& path, core::WindowId window,
                         core::StackId stack, const std::string& collectives) {
  const std::lock_guard lock(mutex_);
  if (!path.empty() && (!latest_ || *latest_ != path))
    latest_ = std::make_shared<std::string>(path);
  origins_[node] = {path.empty() ? nullptr : latest_, window, stack,
                    collectives.empty() ? nullptr : std::make_shared<std::string>(collectives)};
}

void GraphNodes::cloned(std::uint64_t node, std::uint64_t original) {
  const std::lock_guard lock(mutex_);
  const auto known = origins_.find(original);
  origins_[node] = known != origins_.end() ? known->second : Origin{};
}

void GraphNodes::destroyed(std::uint64_t node) {
  constexpr std::size_t max_destroyed = std::size_t{1} << 17;
  const std::lock_guard lock(mutex_);
  destroyed_.push_back(node);
  if (destroyed_.size() <= max_destroyed) return;
  origins_.erase(destroyed_.front());
  destroyed_.pop_front();
}

void GraphNodes::clear() {
  const std::lock_guard lock(mutex_);
  origins_.clear();
  destroyed_.clear();
}

std::optional<GraphNodes::Origin> GraphNodes::find(std::uint64_t node) const {
  const std::lock_guard lock(mutex_);
  const auto known = origins_.find(node);
  return known != origins_.end() ? std::optional(known->second) : std::nullopt;
}

}  // namespace gpuprof::cuda
