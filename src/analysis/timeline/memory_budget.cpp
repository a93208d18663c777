#include "analysis/timeline/memory_budget.hpp"

#include <gpuprof/error.hpp>

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "analysis/formatting/formatting.hpp"
#include "options/parsing.hpp"

namespace gpuprof::analysis {
namespace {

/// A timeline, its graph and an analysis take up to this many times the bytes of their records.
constexpr std::uint64_t analysis_growth = 16;

/// The least limit of the process's control group and of those around it.
std::uint64_t control_group_limit() {
  std::uint64_t least = ~std::uint64_t{0};
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_version_2 = line.starts_with("0::");
    if (!is_version_2 && line.find(":memory:") == std::string::npos) continue;
    const std::string root = is_version_2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (std::filesystem::path group = line.substr(line.rfind(':') + 1);;
         group = group.parent_path()) {
      std::ifstream file(root + group.string() +
                         (is_version_2 ? "/memory.max" : "/memory.limit_in_bytes"));
      if (std::uint64_t limit = 0; file >> limit) least = std::min(least, limit);
      if (!group.has_relative_path()) break;
    }
  }
  return least;
}

std::uint64_t process_limit() {
  static const std::uint64_t of_machine = std::min<std::uint64_t>(
      control_group_limit(), sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  std::uint64_t least = of_machine;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0)
      least = std::min<std::uint64_t>(least, limit.rlim_cur);
  }
  return least;
}

std::optional<std::uint64_t> chosen_limit() {
  const char* text = secure_getenv("GPUPROF_ANALYSIS_BYTES");
  if (text == nullptr || *text == 0) return std::nullopt;
  try {
    return options::parse_bytes(text);
  } catch (const Error& error) {
    throw Error(std::string("GPUPROF_ANALYSIS_BYTES: ") + error.what());
  }
}

std::uint64_t events_in(const core::Capture& window) {
  std::uint64_t events = 0;
  window.for_each_block([&](ThreadId, std::string_view records) {
    core::for_each_record(records, [&](core::RecordKind kind, std::string_view) {
      events += is_counted(kind) ? 1 : 0;
    });
  });
  return events;
}

void require_room_for(std::uint64_t record_bytes,
                      const std::function<std::uint64_t()>& count_events,
                      std::uint64_t bytes_per_event, const char* remedy) {
  constexpr std::uint64_t surely_fits = std::uint64_t{1} << 20;
  if (record_bytes < surely_fits) return;
  const std::uint64_t limit = chosen_limit().value_or(process_limit());
  if (record_bytes < limit / analysis_growth) return;
  const std::uint64_t events = count_events();
  if (events < limit / bytes_per_event) return;
  throw Error("this needs " + std::to_string(events) +
              " events in memory at once, which takes over " +
              formatting::bytes_text(events * bytes_per_event) + ", and the limit is " +
              formatting::bytes_text(limit) +
              (chosen_limit() ? ", by GPUPROF_ANALYSIS_BYTES. " : ". ") + remedy);
}

}  // namespace

std::uint64_t whole_run_bytes() {
  return chosen_limit().value_or(std::min(process_limit(), std::uint64_t{4} << 30)) /
         analysis_growth;
}

std::uint64_t long_run_bytes() {
  const std::uint64_t whole = whole_run_bytes();
  return std::clamp(std::uint64_t{32} << 20, whole / 8, whole);
}

void require_room(const core::Captures& windows, std::uint64_t bytes_per_event) {
  const auto count = [&] {
    std::uint64_t events = 0;
    for (const auto& window : windows) events += events_in(*window);
    return events;
  };
  require_room_for(
      core::size_of(windows), count, bytes_per_event,
      "Choose a shorter part of the run with --start and --end, or with --scope and --pass");
}

void require_room(const core::Capture& part, std::uint64_t bytes_per_event) {
  require_room_for(
      part.size(), [&] { return events_in(part); }, bytes_per_event,
      "They cannot be read in parts, since nothing marks when their work had finished. "
      "Record a shorter window, or stream it with -o or Options::stream_to");
}

}  // namespace gpuprof::analysis
