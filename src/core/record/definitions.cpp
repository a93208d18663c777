#include "core/record/definitions.hpp"

namespace gpuprof::core {
namespace {

constexpr std::size_t max_strings = std::size_t{1} << 16;
constexpr std::size_t recent_count = 256;

/// A hash of the few fields in which operations usually differ.
std::size_t place_of(std::string_view name, const LaunchConfigDef& config, const QueueDef& queue) {
  std::uint64_t mixed =
      name.size() + 0x100 * queue.stream + 0x10000 * std::uint64_t{raw(config.kind)};
  if (!name.empty())
    mixed += 31 * static_cast<std::uint64_t>(name.back() + 31 * name[name.size() / 2]);
  if (config.grid) mixed += config.grid->x << 20;
  return (mixed * 0x9e3779b97f4a7c15U >> 32) % recent_count;
}

}  // namespace

template <class Def>
auto Definitions::define(Ids& ids, std::string_view key, Def def) -> decltype(def.id) {
  using Id = decltype(def.id);
  if (const auto known = ids.find(key); known != ids.end()) return Id{known->second};
  def.id = Id{Buffer::new_id()};
  if (!sink_.write(def)) return Id::none;
  // A program that never repeats a grid would otherwise grow the cache for as long as it runs.
  if (ids.size() == (&ids == &records_ ? max_definitions_in_use : max_strings)) {
    ids.clear();
    recent_.clear();
  }
  ids.emplace(key, raw(def.id));
  return def.id;
}

template <class Def>
auto Definitions::define_by_content(const Def& def) -> decltype(def.id) {
  key_.clear();
  encode_onto(key_, def);
  return define(records_, key_, def);
}

StringId Definitions::string(std::string_view text) {
  std::string storage;
  text = fit_name(text, storage);
  return define(strings_, text, StringDef{{}, text});
}

StringId Definitions::call_name(std::string_view name) {
  const std::size_t known = strings_.size();
  const StringId id = string(name);
  if (strings_.size() != known) sink_.write(role_of(name));
  return id;
}

std::optional<StringId> Definitions::kernel_name(std::string_view name) {
  constexpr std::size_t max_bytes = std::size_t{32} << 20;
  std::string storage;
  name = fit_name(name, storage);
  if (!kernel_names_.contains(name)) {
    if (kernel_names_.size() == max_kernel_names || kernel_name_bytes_ > max_bytes)
      return std::nullopt;
    kernel_name_bytes_ += name.size();
  }
  return define(kernel_names_, name, StringDef{{}, name});
}

bool Definitions::complete(std::string_view name, const LaunchConfigDef& config,
                           const QueueDef& queue, Operation& operation) {
  const std::size_t place = place_of(name, config, queue);
  if (!recent_.empty()) {
    if (const std::unique_ptr<Recent>& known = recent_[place];
        known && known->name == name && known->config.fields() == config.fields() &&
        known->queue.fields() == queue.fields()) {
      operation.config = known->config_id;
      operation.queue = known->queue_id;
      return true;
    }
  }
  LaunchConfigDef full_config = config;
  QueueDef full_queue = queue;
  const std::optional<StringId> own_name = name.empty() ? StringId::none : kernel_name(name);
  if (!own_name) sink_.drop(LossCause::kernel_names);
  full_config.name = own_name ? *own_name : string(other_kernels);
  full_config.source = full_queue.source = sink_.source;
  if (!name.empty() && full_config.name == StringId::none) return false;
  operation.config = define_by_content(full_config);
  operation.queue = define_by_content(full_queue);
  if (operation.config == LaunchConfigId::none || operation.queue == QueueId::none) return false;

  if (!own_name) return true;
  recent_.resize(recent_count);
  std::unique_ptr<Recent>& entry = recent_[place];
  if (!entry) entry = std::make_unique<Recent>();
  entry->name = name;
  std::tie(entry->config, entry->queue, entry->config_id, entry->queue_id) =
      std::tie(config, queue, operation.config, operation.queue);
  return true;
}

void Definitions::write_operation(std::string_view name, const LaunchConfigDef& config,
                                  const QueueDef& queue, Operation operation) {
  if (complete(name, config, queue, operation)) {
    sink_.write(operation);
  } else {
    sink_.drop();
  }
}

}  // namespace gpuprof::core
