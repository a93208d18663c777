#pragma once

#include <gpuprof/diagnostic.hpp>

#include <map>

#include "core/capture/capture.hpp"

namespace gpuprof::analysis {

/// Which process recorded a window. They sort by rank.
struct ProcessIdentity {
  std::optional<std::uint64_t> rank;
  std::optional<std::uint64_t> ranks;
  std::string host;
  std::uint64_t process = 0;
  std::string program;

  bool operator==(const ProcessIdentity&) const = default;
  bool operator<(const ProcessIdentity& other) const {
    return std::tie(rank, host, process, program) <
           std::tie(other.rank, other.host, other.process, other.program);
  }

  core::WindowBegin record() const { return {process, 0, 0, host, program, rank, ranks}; }

  /// Empty if the records do not say.
  static std::optional<ProcessIdentity> in(std::string_view records) {
    std::optional<ProcessIdentity> found;
    core::for_each<core::WindowBegin>(records, [&](const core::WindowBegin& begin) {
      found = {begin.rank, begin.ranks, std::string(begin.host), begin.process,
               std::string(begin.program)};
    });
    return found;
  }
};

using Processes = std::map<ProcessIdentity, core::Captures>;

/// Each process's windows keep their order.
Processes by_process(const core::Captures& windows);

/// Names the ranks of the job that are not among the processes, if there are any.
std::optional<Diagnostic> missing_ranks(const Processes& processes);

/// What to add to the window's CLOCK_MONOTONIC to get the time of day. Empty if it does not say.
std::optional<std::int64_t> wall_offset_of(const core::Capture& window);

}  // namespace gpuprof::analysis
