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
  /// Those whose best rate came only once, far ahead of the usual one.
  std::vector<Resource> unsteady;
};

/// The best rate of each resource. The probes take turns, so that a spell of other load or of low
/// clocks spoils no one of them alone.
CeilingSearch search_ceilings(const std::vector<core::Probe>& probes,
                              const SearchLimits& limits = {});

}  // namespace gpuprof::bench
