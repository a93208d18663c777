// Which records CUPTI makes, and the order in which they are switched on and off.
#include "backends/cuda/attachment.hpp"

namespace gpuprof::cuda {
namespace {

// Calls are switched on first and off last, so that every operation has its call.
constexpr std::array call_kinds{CUPTI_ACTIVITY_KIND_RUNTIME,
                                CUPTI_ACTIVITY_KIND_DRIVER,
                                CUPTI_ACTIVITY_KIND_INTERNAL_LAUNCH_API,
                                CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
                                CUPTI_ACTIVITY_KIND_CUDA_EVENT,
                                CUPTI_ACTIVITY_KIND_MEMORY2};
constexpr std::array transfer_kinds{CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
                                    CUPTI_ACTIVITY_KIND_MEMSET};

}  // namespace

std::vector<Diagnostic> Attachment::enable_kinds(bool with_peer_copies) {
  std::vector<Diagnostic> errors;
  const auto check = [&](CUpti_ActivityKind kind, CUptiResult result) {
    // Before 12.9, event records come with synchronisation records and cannot be asked for.
    if (result == CUPTI_SUCCESS ||
        (kind == CUPTI_ACTIVITY_KIND_CUDA_EVENT && cupti->version < cupti_version::v12_9))
      return;
    errors.push_back({"cupti_failed", Severity::error, "cuda",
                      "CUPTI refused to record activity kind " + std::to_string(kind) + ": " +
                          cupti->describe(result) + ".",
                      "Use the CUPTI that came with the program's CUDA toolkit."});
  };
  for (const auto kind : call_kinds) check(kind, cupti->enable(kind));
  if (cupti->enable_driver_call != nullptr && names->kernel_name_query() != 0)
    cupti->enable_driver_call(names->kernel_name_query(), 0);
  check(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, kernels.switch_on(*cupti));
  for (const auto kind : transfer_kinds) {
    if (with_peer_copies || kind != CUPTI_ACTIVITY_KIND_MEMCPY2) check(kind, cupti->enable(kind));
  }
  return errors;
}

void Attachment::disable_kinds(bool keep_kernels) {
  if (!keep_kernels) kernels.switch_off(*cupti);
  if (cupti->version >= cupti_version::v13_0_update_1) {
    for (const auto kind : transfer_kinds) cupti->disable(kind);
  }
  for (const auto kind : call_kinds) cupti->disable(kind);
}

}  // namespace gpuprof::cuda
