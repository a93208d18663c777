#pragma once

#include <gpuprof/ceilings.hpp>

#include <functional>
#include <string>
#include <vector>

namespace gpuprof::core {

/// A kernel that is bound by one resource, for measuring its ceiling. It keeps alive what it needs.
struct Probe {
  struct Run {
    double amount = 0;   // FLOPs or bytes
    double seconds = 0;  // by the device's clock
  };

  Resource resource{};
  /// Works in proportion to `rounds`, and waits for that. Throws gpuprof::Error.
  std::function<Run(std::uint32_t rounds)> run;
};

struct Probes {
  /// A resource may have several. The fastest counts.
  std::vector<Probe> all;
  /// Sentences on what the probes cannot reach.
  std::vector<std::string> caveats = {};
};

}  // namespace gpuprof::core
