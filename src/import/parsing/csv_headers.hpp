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

/// For a line that shows a related format: what it is and what to pass instead. Otherwise null.
const char* near_miss_in(std::string_view line);

}  // namespace gpuprof::importing
