// Which records CUPTI makes, and the order in which they are switched on and off.
#pragma once

#include "backends/cuda/attachment.hpp"

namespace gpuprof::cuda {

/// Returns a diagnostic for each kind that CUPTI refuses. Tracing peer copies makes each node of a
/// graph up to 10% slower.
std::vector<Diagnostic> enable_kinds(Attachment& attachment, bool with_peer_copies);

/// The kinds for device work stay enabled where disabling them is unsafe.
void disable_kinds(Attachment& attachment, bool keep_kernels);

/// Promise this only inside a window, since another client's buffers need not be zeroed.
void promise_zeroed_buffers(const Cupti& cupti, bool promise);

}  // namespace gpuprof::cuda
