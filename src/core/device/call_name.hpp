#pragma once

#include <string_view>

namespace gpuprof::core {

/// "cudaMemcpy_ptds_v7000" is cudaMemcpy, and "cuMemAlloc_v2" is cuMemAlloc.
inline std::string_view without_suffixes(std::string_view name) {
  for (;;) {
    const std::size_t mark = name.rfind('_');
    if (mark == std::string_view::npos) return name;
    const std::string_view suffix = name.substr(mark + 1);
    const bool version = suffix.size() > 1 && suffix[0] == 'v' &&
                         suffix.find_first_not_of("0123456789", 1) == std::string_view::npos;
    if (!version && suffix != "ptsz" && suffix != "ptds") return name;
    name = name.substr(0, mark);
  }
}

}  // namespace gpuprof::core
