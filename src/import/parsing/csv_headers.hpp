// Tells tables apart by their header lines.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace gpuprof::importing {

enum class TableKind {
  nvprof,
  compute_profile,
  rocprof_dispatches,
  rocprof_copies,
  rocprof_calls,
  rocprof_agents
};

struct Header {
  TableKind kind;
  char separator;
  std::vector<std::string> titles;
  std::vector<std::string> keys;
};

std::optional<Header> header_in(std::string_view line);

/// If the line is from a related format, says what that is and what to pass instead. Else null.
const char* near_miss_in(std::string_view line);

}  // namespace gpuprof::importing
