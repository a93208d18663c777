// The facts about each vendor's API that backends and importers declare in their captures.
#pragma once

#include <gpuprof/events.hpp>

#include "core/capture/fact_records.hpp"

namespace gpuprof::core {

// Costs are rounded from the measurements in docs/performance.md.
inline constexpr std::uint64_t hook_call_ns = 100;
inline constexpr std::uint64_t hook_operation_ns = 400;

/// CUPTI does not mark the default stream. It gives the first context's the number 7.
inline constexpr ApiFacts cuda_api{.backend = "cuda",
                                   .call_ns = 350,
                                   .launch_ns = 300,
                                   .operation_ns = 400,
                                   .includes_driver_cost = true,
                                   .default_stream = 7,
                                   .blocking_copies_use_default_stream = true,
                                   .cold_launch_ns = 5000};
inline constexpr ApiFacts hip_api{.backend = "rocm",
                                  .call_ns = hook_call_ns,
                                  .operation_ns = hook_operation_ns,
                                  .default_stream = 0};
inline constexpr ApiFacts opencl_api{.backend = "opencl",
                                     .call_ns = hook_call_ns,
                                     .operation_ns = hook_operation_ns,
                                     .streams_span_contexts = true};
inline constexpr ApiFacts external_api{.backend = "external",
                                       .call_ns = hook_call_ns,
                                       .operation_ns = hook_operation_ns,
                                       .includes_driver_cost = true,
                                       .has_unseen_calls = true};

/// One of the above, or neutral facts for any other name.
ApiFacts api_named(std::string_view backend);

/// Empty for a driver whose cost has not been measured.
std::optional<DriverCost> opencl_driver_cost(const Device& device);

/// "cudaMemcpy_ptds_v7000" is cudaMemcpy, and "cuMemAlloc_v2" is cuMemAlloc.
std::string_view without_suffixes(std::string_view name);

/// The role of a CUDA, HIP, HSA or OpenCL function.
CallRole role_of(std::string_view call);

/// Whether a CUDA, HIP or HSA function only reads state, as cudaGetDevice does. A stream or event
/// query is not a getter, because a loop of them is a wait.
bool is_getter(std::string_view call);

}  // namespace gpuprof::core
