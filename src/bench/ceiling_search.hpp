#pragma once

#include <chrono>

#include "backends/device_services.hpp"

namespace gpuprof::bench {

struct SearchLimits {
  std::chrono::duration<double> run{0.01};  // long enough to dwarf a launch
  int turns = 15;
};

struct CeilingSearch {
  std::vector<Ceiling> measured;
  /// For each resource whose probes all failed, the last cause.
  std::vector<std::pair<Resource, std::string>> failures;
  /// The resources whose best rate was far above their median rate.
  std::vector<Resource> unsteady;
};

/// Measures the best rate of each resource. The probes are interleaved, so that a period of other
/// load or of low clocks does not ruin all the runs of one probe.
CeilingSearch search_ceilings(const std::vector<core::Probe>& probes,
                              const SearchLimits& limits = {});

}  // namespace gpuprof::bench
