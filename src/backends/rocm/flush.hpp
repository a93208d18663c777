// HIP delivers a stream's records in batches, and ends one only when something needs the host. So
// gpuprof adds a callback, which runs after the records before it. It synchronises nothing:
// hipDeviceSynchronize would ruin any capture.
// Call these on a thread of gpuprof's, since they change its device and its last error.
#pragma once

#include "backends/rocm/correlation_tracker.hpp"

namespace gpuprof::rocm {

/// A Flushed comes to the hook's inbox, from here or from the callback.
void flush_stream(const Hip& hip, core::WindowId window,
                  const CorrelationTracker::Flush& flush) noexcept;

/// Without a layout, streams are unknown, so this flushes the default streams and those they await.
/// Returns whether they finished within a moment.
bool flush_default_streams(const Hip& hip, const Runtime& runtime) noexcept;

}  // namespace gpuprof::rocm
