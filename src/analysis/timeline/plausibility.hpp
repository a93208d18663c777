// Checks that one window's device records agree with each other and with its calls.
#pragma once

#include <span>

#include "analysis/timeline/timeline.hpp"

namespace gpuprof::analysis {

/// A warning if a kernel outlasts several later kernels of its own in-order stream. `operations`
/// are in order of time.
std::optional<Diagnostic> find_impossible_duration(const Timeline& timeline,
                                                   std::span<const DeviceOperation> operations);

/// The successful kernel launches that have no operation, although the device was then waited for.
std::uint64_t count_launches_without_work(const Timeline& timeline, std::span<const HostCall> calls,
                                          std::span<const DeviceOperation> operations);

}  // namespace gpuprof::analysis
