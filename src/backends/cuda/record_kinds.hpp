// Which records CUPTI makes, and the order in which they are switched on and off.
#pragma once

#include "backends/cuda/attachment.hpp"

namespace gpuprof::cuda {

/// Returns a diagnostic for each kind that CUPTI refuses. Watching for peer copies costs each node
/// of a graph up to a tenth more.
std::vector<Diagnostic> enable_kinds(Attachment& hold, bool with_peer_copies);

/// Those of device work stay on where switching them off is unsafe.
void disable_kinds(Attachment& hold, bool keep_kernels);

/// Only inside a window: another client's buffers need not be zeroed.
void promise_zeroed_buffers(const Cupti& cupti, bool promise);

}  // namespace gpuprof::cuda
