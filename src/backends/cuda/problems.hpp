// The diagnostics for what can go wrong inside a CUDA window.
#pragma once

#include <gpuprof/diagnostic.hpp>

namespace gpuprof::cuda::problems {

inline Diagnostic blocked(const std::string& what) {
  return {"cupti_blocked", Severity::error, "cuda",
          what +
              " is missing: CUPTI was blocked by another thread, whose CUDA call waits for a "
              "running kernel.",
          "Let that kernel finish first. cudaFree and a kernel's first launch are such calls."};
}

inline Diagnostic driver_failed(const std::string& error) {
  return {"backend_unavailable", Severity::error, "cuda", "The driver cannot start: " + error + ".",
          "Check nvidia-smi and CUDA_VISIBLE_DEVICES."};
}

inline Diagnostic migrations_off() {
  return {"migrations_off", Severity::info, "cuda",
          "Migrations of managed memory are not recorded.",
          "Turn Options::unified_memory on to see them."};
}

inline Diagnostic records_held() {
  return {"records_held", Severity::warning, "cuda",
          "A kernel was still running, so CUPTI held back an unknown "
          "number of the latest records.",
          "Wait for the device first, or wait longer."};
}

inline Diagnostic graphs_on_threads() {
  return {"cupti_defect", Severity::info, "cuda",
          "Several threads launch graphs, and CUPTI 12.9 can destroy their context if a window "
          "stops meanwhile.",
          "Stop while those threads rest, or set GPUPROF_CUPTI_LIBRARY to CUPTI 12.6 or 13."};
}

inline Diagnostic stays_attached(const std::string& blocker) {
  return {"stays_attached", Severity::info, "cuda",
          "CUPTI stays attached, which slows launches, since " + blocker + ".",
          "Call gpuprof::detach() at a point where no other thread is using CUDA."};
}

inline Diagnostic stop_timed_out() {
  return {"stop_timed_out", Severity::info, "cuda",
          "profile_stop gave up waiting. With graphs, or a CUPTI before 13.0 Update 1, "
          "kernels from outside the window can hold it up too.",
          "None is needed unless work is pending. Then wait for it before the stop."};
}

inline Diagnostic buffers_refused(const std::string& error) {
  return {"cupti_failed", Severity::error, "cuda",
          "CUPTI refused gpuprof's buffers: " + error + ".", "Run without other profilers."};
}

inline Diagnostic migrations_unavailable(const std::string& error) {
  return {"migrations_unavailable", Severity::warning, "cuda",
          "Migrations of managed memory are not recorded: " + error + ".",
          "CUPTI lacks them on some systems. Turn Options::unified_memory off there."};
}

inline Diagnostic correlation_repeated() {
  return {"correlation_repeated", Severity::warning, "cuda",
          "CUPTI gave many of a thread's calls the same correlation id, so that thread's kernels "
          "are under the wrong calls and scopes.",
          "Look for an earlier call with a null handle, such as cudaEventSynchronize(0), after "
          "which CUPTI does this. gpuprof::detach() resets it."};
}

inline Diagnostic cupti_message(const char* message) {
  return {"cupti_message", Severity::info, "cuda", std::string("CUPTI reported: ") + message,
          "None is needed unless work is missing from the profile."};
}

inline Diagnostic cupti_fatal(const char* message) {
  return {"cupti_fatal", Severity::error, "cuda",
          std::string("CUPTI shut down inside the window, and its records are lost: ") +
              (message != nullptr ? message : "it gave no cause"),
          "Check that the device has free memory, and profile again."};
}

}  // namespace gpuprof::cuda::problems
