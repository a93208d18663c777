#include "core/definitions.hpp"

namespace gpuprof::core {
namespace {

constexpr std::size_t max_strings = std::size_t{1} << 16;

}  // namespace

template <class Def>
auto Definitions::define(Ids& ids, std::string_view key, Def def) -> decltype(def.id) {
  using Id = decltype(def.id);
  if (const auto known = ids.find(key); known != ids.end()) return Id{known->second};
  def.id = Id{Buffer::new_id()};
  if (!sink_.write(def)) return Id::none;
  // A program that never repeats a grid would otherwise grow the cache for as long as it runs.
  if (ids.size() == (&ids == &strings_ ? max_strings : max_cached)) ids.clear();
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

bool Definitions::complete(std::string_view name, ShapeDef shape, QueueDef queue,
                           Operation& operation) {
  shape.name = name.empty() ? StringId::none : string(name);
  shape.source = queue.source = sink_.source;
  if (name.empty() || shape.name != StringId::none) {
    operation.shape = define_by_content(shape);
    operation.queue = define_by_content(queue);
  }
  return operation.shape != ShapeId::none && operation.queue != QueueId::none;
}

void Definitions::write_operation(std::string_view name, ShapeDef shape, QueueDef queue,
                                  Operation operation) {
  if (complete(name, shape, queue, operation)) {
    sink_.write(operation);
  } else {
    sink_.drop();
  }
}

}  // namespace gpuprof::core
