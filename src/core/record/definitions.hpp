#pragma once

#include <functional>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/record/sink.hpp"

namespace gpuprof::core {

/// Writes each string, launch configuration and queue once for a window. For one thread at a time.
/// Each call returns `none` if the buffer is full, and tries again next time.
class Definitions {
 public:
  explicit Definitions(Sink sink) : sink_(sink) {}

  StringId string(std::string_view text);
  /// The same for the name of an API call, whose role is declared with it.
  StringId call_name(std::string_view name);

  /// Writes the operation with what it refers to, or counts it as dropped. The ids inside the
  /// arguments are filled in here. An empty name stands for the kind's own.
  void write_operation(std::string_view name, const LaunchConfigDef& config, const QueueDef& queue,
                       Operation operation);

  /// Only fills in the operation's ids. False if the buffer is full.
  bool complete(std::string_view name, const LaunchConfigDef& config, const QueueDef& queue,
                Operation& operation);

 private:
  /// An operation that was completed lately. Comparing with it is cheaper than three look-ups.
  struct Recent {
    std::string name;
    LaunchConfigDef config;
    QueueDef queue;
    LaunchConfigId config_id{};
    QueueId queue_id{};
  };

  struct Hash {
    using is_transparent = void;
    std::size_t operator()(std::string_view key) const {
      return std::hash<std::string_view>{}(key);
    }
  };
  using Ids = std::unordered_map<std::string, std::uint64_t, Hash, std::equal_to<>>;

  template <class Def>
  auto define(Ids& ids, std::string_view key, Def def) -> decltype(def.id);
  template <class Def>
  auto define_by_content(const Def& def) -> decltype(def.id);

  /// Empty if it is a new name, and there is no room for another.
  std::optional<StringId> kernel_name(std::string_view name);

  Sink sink_;
  Ids strings_;
  Ids kernel_names_;
  std::size_t kernel_name_bytes_ = 0;
  Ids records_;
  std::vector<std::unique_ptr<Recent>> recent_;
  std::string key_;
};

}  // namespace gpuprof::core
