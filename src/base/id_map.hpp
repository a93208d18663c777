#pragma once

#include <array>
#include <unordered_map>

namespace gpuprof::inline base {

/// A map that is fast enough to consult for every record. Ids are mostly small and few, so a cache
/// of recent entries answers without hashing or searching. Entries are never removed.
template <class Id, class Value, template <class...> class Map = std::unordered_map>
class IdMap {
 public:
  IdMap() = default;
  IdMap(const IdMap&) = delete;
  IdMap& operator=(const IdMap&) = delete;

  /// Null if there is none.
  Value* find(Id id) {
    Entry*& recent = recent_[static_cast<std::size_t>(id) % recent_.size()];
    if (recent == nullptr || recent->first != id) [[unlikely]]
      recent = search(id);
    return recent != nullptr ? &recent->second : nullptr;
  }

  Value& operator[](Id id) {
    Value* known = find(id);
    return known != nullptr ? *known : all_[id];
  }

  auto begin() { return all_.begin(); }
  auto end() { return all_.end(); }

 private:
  using Entry = std::pair<const Id, Value>;

  [[gnu::noinline]] Entry* search(Id id) {
    const auto found = all_.find(id);
    return found != all_.end() ? &*found : nullptr;
  }

  Map<Id, Value> all_;
  std::array<Entry*, 256> recent_{};
};

}  // namespace gpuprof::inline base
