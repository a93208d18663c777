// The analyses of kernel launches: counter values, the top-down tree and the roofline.
#pragma once

#include "analysis/counters/amounts.hpp"

namespace gpuprof::counters {

KernelsAndScopes<CounterStats> counter_stats(const Launched& launched);

/// In order of time. A kernel without times is listed at its launch.
std::vector<CounterSample> samples_of(const Launched& launched);

/// The issue-slot breakdown of the launches that have the counters of the set "top_down".
KernelsAndScopes<SlotBreakdown> top_down_of(const Launched& launched);

/// What the warps do that stall for this reason, in a sentence. Null if it is no leaf of that tree.
const char* explanation_of_stall(std::string_view reason);

struct RooflineAnalysis : KernelsAndScopes<RooflinePoint> {
  std::vector<Device> devices;  // that ran the kernels, with the ceilings that count
  std::vector<Diagnostic> diagnostics;
  /// The scopes that declare work for several kernels together, with only that work.
  std::vector<RooflinePoint> mixed = {};
};

/// Ceilings that the capture lacks come from this machine's cache. Throws Error for a supplied one
/// that is no rate, or fits no device.
RooflineAnalysis roofline_of(const Launched& launched,
                             const std::vector<SuppliedCeiling>& supplied);

/// A share above this cannot be explained by noise in the ceilings and times.
inline constexpr double above_roof = 1.1;

/// Computes a point's rates, shares and roof from its amounts and time. Set `declared` first.
void place_under_roofs(RooflinePoint& point, const Amounts& amounts, std::optional<double> time_ns,
                       const Device& device);

}  // namespace gpuprof::counters
