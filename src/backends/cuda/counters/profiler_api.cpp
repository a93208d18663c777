#include "backends/cuda/counters/profiler_api.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <filesystem>
#include <thread>
#include <utility>

namespace gpuprof::cuda {
namespace {

std::atomic<bool> exiting{false};
std::atomic<int> calls_in_flight{0};

void at_exit() {
  exiting = true;
  for (int waited = 0; calls_in_flight != 0 && waited < 500; ++waited)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

/// CUPTI loads the library beside it with RTLD_DEEPBIND, at which these sanitizers end the program.
bool sanitizer_would_object(const Cupti& cupti) {
  const auto is_linked = [](const char* symbol) { return dlsym(RTLD_DEFAULT, symbol) != nullptr; };
  const bool sanitized = std::ranges::any_of(
      std::array{"__asan_init", "__hwasan_init", "__msan_init", "__tsan_init"}, is_linked);
  dlerror();
  std::error_code unreadable;
  return sanitized &&
         exists(std::filesystem::path(cupti.path).replace_filename("libnvperf_host.so"),
                unreadable);
}

}  // namespace

void precede_profiler_at_exit(core::Vendor part) {
  core::run_at_exit(core::ExitStep::hardware_counters, at_exit, part);
}

ProfilerApi::InFlight::InFlight() {
  ++calls_in_flight;
  if (!exiting) return;
  --calls_in_flight;
  throw CounterError("the process is exiting", "Stop the window before the exit.");
}

ProfilerApi::InFlight::~InFlight() {
  --calls_in_flight;
}

void ProfilerApi::release() noexcept {
  try {
    if (std::exchange(initialised_, false))
      PROFILER_CALL(*this, cuptiProfilerDeInitialize, Profiler_DeInitialize, );
  } catch (const std::exception&) {
    // It stays ready, as in a program that never releases it.
  }
}

ProfilerApi::ProfilerApi(const Cupti& cupti) : cupti_(cupti) {
  if (decltype(&cuptiRangeProfilerEnable) enable = nullptr;
      !cupti.library.bind(enable, "cuptiRangeProfilerEnable")) {
    throw CounterError(cupti.path + " is older than the range profiler",
                       "Set GPUPROF_CUPTI_LIBRARY to the CUPTI of CUDA 12.6 Update 2 or later.");
  }
  if (sanitizer_would_object(cupti)) {
    throw CounterError(
        "the program has a sanitizer, which refuses the way that CUPTI loads its metrics",
        "Read counters in a build without sanitizers.");
  }
}

std::string ProfilerApi::chip_of(std::size_t device) {
  if (!initialised_) PROFILER_CALL(*this, cuptiProfilerInitialize, Profiler_Initialize, );
  initialised_ = true;
  return PROFILER_CALL(*this, cuptiDeviceGetChipName, Device_GetChipName, .deviceIndex = device)
      .pChipName;
}

void ProfilerApi::fail(const char* name, CUptiResult result) const {
  const std::string call = std::string(name) + " failed with " + cupti_.describe(result);
  switch (result) {
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
      throw CounterError(
          "the driver restricts them to administrators (" + call + ")",
          "Run as root, give the container CAP_SYS_ADMIN, or load the nvidia module with "
          "NVreg_RestrictProfilingToAdminUsers=0. GPUPROF_WORK gives a roofline without them.");
    case CUPTI_ERROR_HARDWARE_BUSY:
    case CUPTI_ERROR_OLD_PROFILER_API_INITIALIZED:
      throw CounterError(
          "another program or profiler holds them (" + call + ")",
          "End the other profiler, run without MPS, or pause DCGM with `dcgmi profile --pause`.");
    case CUPTI_ERROR_OUT_OF_MEMORY:
      throw CounterError("memory ran out (" + call + ")",
                         "Free some device memory, or choose a set that needs one pass.", result);
    default:
      throw CounterError(
          call,
          "Check that the GPU is Turing or later, and neither virtual nor shared through MPS, that "
          "libnvperf_host.so and libnvperf_target.so lie beside CUPTI, and that DCGM is paused.");
  }
}

}  // namespace gpuprof::cuda
