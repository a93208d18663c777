#include "analysis/timeline/activity_names.hpp"

namespace gpuprof::analysis {
std::string generic_name(std::string_view backend_label, ActivityKind kind) {
  std::string name = std::string("[").append(backend_label).append(" ");
  name += is_copy(kind) ? "memcpy" : kind == ActivityKind::fill ? "memset" : to_string(kind);
  if (const std::string direction = direction_of(kind); !direction.empty())
    name.append(" ").append(direction);
  return name + "]";
}

std::string direction_of(ActivityKind kind) {
  if (!is_copy(kind) || kind == ActivityKind::copy_unknown) return {};
  const std::string_view name = to_string(kind);  // such as "copy_htod"
  const auto capital = [](char letter) { return static_cast<char>(letter - 'a' + 'A'); };
  return {capital(name[5]), 't', 'o', capital(name.back())};
}

}  // namespace gpuprof::analysis
