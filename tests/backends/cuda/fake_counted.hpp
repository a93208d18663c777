// A launch as the range profiler meets it.
#pragma once

#include "backends/cuda/fake_records.hpp"
#include "fakes/fake_profiler.hpp"

namespace fake_records {

/// Its counts are those of a saxpy on `size` floats. A replayed kernel's record never finishes.
inline void counted_launch(std::uint32_t correlation, const char* name = "_Z5saxpyPf",
                           double size = 1000,
                           CUpti_CallbackId id = CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel) {
  const std::uint64_t start = now();
  const auto run = [&] {
    const bool replayed =
        fake_profiler::run_kernel({{"gpu__time_duration.sum", 4000},
                                   {"dram__bytes.sum", 12 * size},
                                   {"smsp__sass_thread_inst_executed_op_ffma_pred_on.sum", size}});
    emit(
        replayed ? kernel(correlation, 0, 0, name) : kernel(correlation, start, start + 1234, name),
        !replayed);
  };
  fake_cupti::make_call({runtime, launch_id, correlation},
                        [&] { fake_cupti::launch_call(id, name, correlation, run); });
}

}  // namespace fake_records
