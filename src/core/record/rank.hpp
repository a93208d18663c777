#pragma once

#include <cstdint>
#include <optional>

namespace gpuprof::core {

/// This process's place in a parallel job, as its launcher's variables give it.
struct Rank {
  std::optional<std::uint64_t> index;
  std::optional<std::uint64_t> count;

  static Rank of_this_process();

  bool has_peers() const { return index && (*index != 0 || count.value_or(1) > 1); }
};

}  // namespace gpuprof::core
