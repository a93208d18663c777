// Captures of release 0.4 and earlier declare no facts, so these derive them from what such a
// capture does hold. They apply only where a declaration is missing, and only facts.cpp uses them.
#pragma once

#include "core/device/vendor_facts.hpp"

namespace gpuprof::analysis::release_0_4 {

using core::role_of;

/// That release traced CUDA calls with activity records, and stated these costs for them.
inline core::ApiFacts api_named(std::string_view backend) {
  core::ApiFacts api = core::api_named(backend);
  if (backend == core::cuda_api.backend) {
    api.call_ns = 150;
    api.launch_ns = 1000;
    api.cold_launch_ns = 0;
  }
  return api;
}

inline std::optional<core::DriverCost> driver_cost(const Device& device) {
  return device.backend == core::opencl_api.backend ? core::opencl_driver_cost(device)
                                                    : std::nullopt;
}

/// The fact that a diagnostic stood for. Exports keep diagnostics but not facts, so this also
/// serves a trace that gpuprof exported and then imported again.
inline std::optional<core::Fact> fact_behind(std::string_view code) {
  using enum core::Fact;
  if (code == "imported") return imported;
  if (code == "no_start_times") return no_start_times;
  if (code == "kernels_replayed") return kernels_replayed;
  if (code == "tracked_only") return tracked_only;
  if (code == "hip_version_unknown" || code == "no_host_calls") return no_calls;
  if (code == "flight_recorder") return start_discarded;
  if (code == "history_shortened") return start_overwritten;
  if (code == "file_cut" || code == "records_held") return end_missing;
  return std::nullopt;
}

}  // namespace gpuprof::analysis::release_0_4
