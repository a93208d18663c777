// Which activity records CUPTI makes, and the order in which they are switched on and off.
//
// RUNTIME, DRIVER, SYNCHRONIZATION and CUDA_EVENT must stay out of these lists, and the API domains
// must never be enabled or disabled as a whole. After any of that, CUPTI intercepts every call
// until it is finalised, which triples the overhead on PyTorch.
#include "backends/cuda/attachment.hpp"

namespace gpuprof::cuda {
namespace {

constexpr std::array host_kinds{CUPTI_ACTIVITY_KIND_INTERNAL_LAUNCH_API,
                                CUPTI_ACTIVITY_KIND_MEMORY2};
constexpr std::array transfer_kinds{CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
                                    CUPTI_ACTIVITY_KIND_MEMSET};

/// Kinds that only some versions have, and that some drivers and GPUs refuse.
std::vector<CUpti_ActivityKind> optional_kinds(std::uint32_t version) {
  std::vector<CUpti_ActivityKind> kinds;
  if (CUPTI_API_VERSION >= 24 && version >= cupti_version::v12_6)
    kinds.push_back(CUPTI_ACTIVITY_KIND_OVERHEAD);
  if (CUPTI_API_VERSION >= 26 && version >= cupti_version::v12_8)
    kinds.push_back(decompression_kind);
  if (version >= cupti_version::v13_2) kinds.push_back(graph_host_node_kind);
  return kinds;
}

}  // namespace

// Calls are switched on first and off last, so that every operation has its call.
std::vector<Diagnostic> Attachment::start_records(core::Sink sink, ApiCalls which,
                                                  bool with_peer_copies) {
  std::vector<Diagnostic> errors;
  const auto check = [&](CUpti_ActivityKind kind, CUptiResult result) {
    if (result == CUPTI_SUCCESS) return;
    errors.push_back({"cupti_failed", Severity::error, "cuda",
                      "CUPTI refused to record activity kind " + std::to_string(kind) + ": " +
                          cupti->describe(result) + ".",
                      "Use the CUPTI that came with the program's CUDA toolkit."});
  };
  host_functions.start(sink);
  calls.start(*functions_, sink, which);
  for (const auto kind : host_kinds) check(kind, cupti->enable(kind));
  check(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, kernels.switch_on(*cupti));
  for (const auto kind : transfer_kinds) {
    if (with_peer_copies || kind != CUPTI_ACTIVITY_KIND_MEMCPY2) check(kind, cupti->enable(kind));
  }
  for (const auto kind : optional_kinds(cupti->version)) cupti->enable(kind);
  return errors;
}

void Attachment::stop_records(bool keep_kernels) {
  for (const auto kind : optional_kinds(cupti->version)) cupti->disable(kind);
  if (!keep_kernels) kernels.switch_off(*cupti);
  if (cupti->version >= cupti_version::v13_0_update_1) {
    for (const auto kind : transfer_kinds) cupti->disable(kind);
  }
  for (const auto kind : host_kinds) cupti->disable(kind);
  calls.stop(*functions_);
}

}  // namespace gpuprof::cuda
