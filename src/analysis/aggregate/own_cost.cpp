#include "analysis/aggregate/stats.hpp"

#include <algorithm>
#include <cmath>

namespace gpuprof::analysis {

OwnCost own_cost_of(const Totals& totals, const DeclaredFacts& facts,
                    const std::vector<Device>& devices) {
  constexpr std::uint64_t scope_ns = 35;  // rounded from docs/performance.md
  auto ns = static_cast<double>(totals.window.measured_cost_ns);
  const auto charge = [&](std::uint64_t count, std::uint64_t each_ns) {
    ns += static_cast<double>(count) * static_cast<double>(each_ns);
  };
  double cold_ns = 0;
  for (const auto& [key, row] : totals.calls) {
    const core::ApiFacts api = facts.api(totals.names[key.second]);
    charge(row.calls, api.call_ns);
    if (!facts.role(totals.names[key.first]).launches) continue;
    charge(row.calls, api.launch_ns);
    cold_ns += static_cast<double>(row.calls) * static_cast<double>(api.cold_launch_ns);
  }
  // The more the program does between launches, the more of the tracer it evicts from the caches.
  // A slower host also lengthens both.
  ns += std::min(cold_ns, static_cast<double>(totals.window.duration_ns) / 8);
  bool is_lower_bound = false;
  for (const Totals::Scope& scope : totals.scopes) {
    charge(scope.figures.calls, scope_ns);
    for (const auto& [key, row] : scope.own) {
      const std::string& backend = totals.names[key.backend];
      const core::ApiFacts api = facts.api(backend);
      charge(row.calls, api.operation_ns);
      if (api.includes_driver_cost) continue;
      const auto device = std::ranges::find_if(devices, [&, index = key.device](const Device& one) {
        return one.backend == backend && one.index == index;
      });
      const auto driver_ns = device != devices.end() ? facts.driver_cost_ns(*device) : std::nullopt;
      charge(row.calls, driver_ns.value_or(0));
      is_lower_bound = is_lower_bound || !driver_ns;
    }
  }
  return {std::llround(std::min(ns, static_cast<double>(time_limit))), is_lower_bound};
}

}  // namespace gpuprof::analysis
