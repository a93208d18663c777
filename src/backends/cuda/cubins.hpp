// The cubins of loaded modules: the names in one, and a store of those that have line tables.
#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <tuple>
#include <unordered_set>
#include <vector>

namespace gpuprof::cuda {

/// The names of a cubin's sections and symbols, without reading through its code. Accepts any
/// bytes.
std::vector<std::string_view> names_in(std::string_view cubin);

/// Copies of cubins, which CUPTI only lends during a callback. For any thread.
class CubinStore {
 public:
  static constexpr std::size_t default_max_bytes = std::size_t{256} << 20;

  explicit CubinStore(std::size_t max_bytes = default_max_bytes) : room_(max_bytes) {}

  /// Keeps it if it has a line table, is new, and fits. Each launch offers its module again, so a
  /// module that is known by its id and place is not read.
  void add(std::uint32_t module_id, std::string_view cubin);

  /// Those that were kept after the first `count`. They stay valid as long as the store.
  std::vector<std::string_view> after(std::size_t count) const;

  /// Whether a cubin with a line table did not fit.
  bool has_overflowed() const;

 private:
  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<const std::string>> cubins_;
  std::unordered_set<std::string_view> known_;
  std::set<std::tuple<std::uint32_t, const void*, std::size_t>> modules_;
  std::size_t room_;
  bool has_overflowed_ = false;
};

}  // namespace gpuprof::cuda
