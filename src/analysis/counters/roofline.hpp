#pragma once

#include "analysis/counters/amounts.hpp"

namespace gpuprof::counters {

struct RooflineAnalysis : KernelsAndScopes<RooflinePoint> {
  std::vector<Device> devices;  // that ran the kernels, with the ceilings that count
  std::vector<Diagnostic> diagnostics;
  /// Of the scopes that declare work for several kernels together: that work alone.
  std::vector<RooflinePoint> mixed = {};
};

/// Ceilings that the capture lacks come from this machine's cache. Throws Error for a supplied one
/// that is no rate, or fits no device.
RooflineAnalysis roofline_of(const Launched& launched,
                             const std::vector<SuppliedCeiling>& supplied);

/// A larger share is more than the noise of ceilings and times.
inline constexpr double above_roof = 1.1;

/// Fills in all that follows from the amounts and their time, in a point whose `declared` is set.
void place_under_roofs(RooflinePoint& point, const Amounts& amounts, std::optional<double> time_ns,
                       const Device& device);

}  // namespace gpuprof::counters
