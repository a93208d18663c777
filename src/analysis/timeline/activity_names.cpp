#include "analysis/timeline/activity_names.hpp"

namespace gpuprof::analysis {
namespace {

const char* words_for(ActivityKind kind) {
  switch (kind) {
    case ActivityKind::fill: return "memset";
    case ActivityKind::copy_htod: return "memcpy HtoD";
    case ActivityKind::copy_dtoh: return "memcpy DtoH";
    case ActivityKind::copy_dtod: return "memcpy DtoD";
    case ActivityKind::copy_htoh: return "memcpy HtoH";
    case ActivityKind::copy_htoa: return "memcpy HtoA";
    case ActivityKind::copy_atoh: return "memcpy AtoH";
    case ActivityKind::copy_atoa: return "memcpy AtoA";
    case ActivityKind::copy_atod: return "memcpy AtoD";
    case ActivityKind::copy_dtoa: return "memcpy DtoA";
    case ActivityKind::copy_ptop: return "memcpy PtoP";
    case ActivityKind::copy_unknown: return "memcpy";
    default: return to_string(kind);
  }
}

}  // namespace

std::string generic_name(std::string_view backend_label, ActivityKind kind) {
  return std::string("[").append(backend_label).append(" ").append(words_for(kind)).append("]");
}

std::string direction_of(ActivityKind kind) {
  const std::string words = words_for(kind);
  const std::size_t blank = words.find(' ');
  return blank != std::string::npos ? words.substr(blank + 1) : "";
}

}  // namespace gpuprof::analysis
