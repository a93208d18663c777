#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "core/capture/ids.hpp"

namespace gpuprof::cuda {

/// The scope and the stack in which each graph node was made. It outlasts windows, as graphs do.
/// From any thread.
class GraphNodes {
 public:
  struct Origin {
    /// As core::current_scope_path spells it; null for a node that was made in no recorded scope.
    std::shared_ptr<const std::string> path;
    core::WindowId window{};  // in which the stack's id is valid
    core::StackId stack{};
    /// The encoded records of the collectives that it serves, or null.
    std::shared_ptr<const std::string> collectives = nullptr;
  };

  void created(std::uint64_t node, const std::string& path, core::WindowId window,
               core::StackId stack, const std::string& collectives = {});
  /// Instantiating a graph clones its nodes, and records name the clones.
  void cloned(std::uint64_t node, std::uint64_t original);
  void destroyed(std::uint64_t node);
  void clear();

  /// Empty for a node that is older than the attachment.
  std::optional<Origin> find(std::uint64_t node) const;

 private:
  mutable std::mutex mutex_;
  std::unordered_map<std::uint64_t, Origin> origins_;
  std::deque<std::uint64_t> destroyed_;  // kept for a while, since their records come later
  std::shared_ptr<const std::string> latest_;
};

}  // namespace gpuprof::cuda
