#include <algorithm>

#include "analysis/advice/evidence.hpp"

namespace gpuprof::advice {
namespace {

/// Below this, a copy over PCIe costs more to start than to run.
constexpr std::uint64_t small_bytes = std::uint64_t{64} << 10;

bool crosses_bus(ActivityKind kind) {
  return kind == ActivityKind::copy_htod || kind == ActivityKind::copy_dtoh ||
         kind == ActivityKind::copy_htoa || kind == ActivityKind::copy_atoh;
}

std::string copies_text(const Candidate& copies) {
  return counted(copies.count, "copy", "copies");
}

}  // namespace

void check_copies(const Evidence& evidence, std::vector<Finding>& findings) {
  Candidate small;
  Candidate pageable;
  Candidate exposed;
  std::int64_t unhidden_kernels_ns = 0;
  bool exposed_pageable = false;
  evidence.for_each_operation([&](Index index, const DeviceOperation& operation) {
    const core::LaunchConfigDef& config = evidence.config_of(index);
    if (config.kind == ActivityKind::kernel)
      unhidden_kernels_ns = analysis::saturating_add(unhidden_kernels_ns, operation.length());
    if (!is_copy(config.kind)) return;
    const std::int64_t stake = evidence.running_ns[index] + evidence.overhead_ns[index];
    const bool is_pageable = config.source_memory == MemoryKind::pageable ||
                             config.destination_memory == MemoryKind::pageable;
    if (operation.bytes && *operation.bytes <= small_bytes) {
      small.add_operation(evidence, index, stake);
    } else if (crosses_bus(config.kind) && !evidence.beside_kernel[index] && stake != 0) {
      exposed.add_operation(evidence, index, stake);
      exposed_pageable = exposed_pageable || is_pageable;
    }
    if (is_pageable && operation.call != no_index &&
        evidence.graph.roles[operation.call].asynchronous)
      pageable.add_operation(evidence, index, stake);
  });

  if (small.count >= many) {
    small.report(
        evidence, "small_copies", "Many small copies",
        copies_text(small) + " move " + bytes_text(small.bytes / static_cast<double>(small.count)) +
            " on average, and " + bytes_text(small.bytes) +
            " in all. Each pays the fixed cost of a call and a transfer.",
        evidence.dialect.word(
            {.any = "Pack them into one copy, pass small values as kernel arguments, or keep the "
                    "data on the device.",
             .pytorch = "Keep small tensors on the device: avoid .item(), .cpu() and "
                        "torch.tensor(...) in the loop, and stack tensors before moving them.",
             .jax = "Keep small arrays on the device between calls, and move them together with "
                    "one jax.device_put."}),
        findings);
  }
  if (pageable.count != 0) {
    pageable.report(evidence, "pageable_async_copies", "Asynchronous copies of pageable memory",
                    "Pageable memory is at one end of " + copies_text(pageable) +
                        " made with asynchronous calls. The driver stages it, and can hold the "
                        "host up meanwhile.",
                    evidence.dialect.word(
                        {.any = "Use pinned host memory for those buffers.",
                         .cuda = "Allocate those buffers with cudaMallocHost, or register them "
                                 "with cudaHostRegister.",
                         .hip = "Allocate those buffers with hipHostMalloc, or register them with "
                                "hipHostRegister.",
                         .pytorch = "Pass pin_memory=True to the DataLoader, or call pin_memory() "
                                    "on the tensor, and copy with non_blocking=True."}),
                    findings);
  }
  // A pipeline already hides its kernels behind the copies.
  for (const critical_path::DeviceLoad& load : evidence.loads)
    unhidden_kernels_ns -= std::min(unhidden_kernels_ns, 2 * load.whole.overlapped_ns);
  if (unhidden_kernels_ns > 0 && exposed.stake_ns >= evidence.selection.length() / 20) {
    exposed.report(
        evidence, "exposed_copies", "Copies that no kernel overlaps",
        "The device mostly runs no kernel during " + copies_text(exposed) +
            " between it and the host" +
            (exposed.bytes > 0 ? ", of " + bytes_text(exposed.bytes) : "") + ", lasting " +
            time_text(exposed.total_ns) + ".",
        evidence.dialect.word({.any = "Keep the data on the device, or copy it in pieces on a "
                                      "second stream while kernels work on earlier pieces.",
                               .opencl = "Keep the data on the device, or copy it in pieces on a "
                                         "second queue while kernels work on earlier pieces.",
                               .pytorch = "Keep the data on the device, or copy the next batch on "
                                          "a second torch.cuda.Stream with non_blocking=True."}) +
            (exposed_pageable ? " Pin the host's memory first." : ""),
        findings);
  }
}

}  // namespace gpuprof::advice
