// CUPTI's profiler calls. Each takes one struct that starts with its own size.
#pragma once

#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include <stdexcept>
#include <vector>

#include "backends/cuda/cupti_library.hpp"
#include "core/record/life_cycle.hpp"

namespace gpuprof::cuda {

/// Why counters cannot be read. Its text is a clause, and its fix a sentence.
struct CounterError : std::runtime_error {
  CounterError(const std::string& cause, std::string remedy, CUptiResult code = CUPTI_ERROR_UNKNOWN)
      : std::runtime_error(cause), fix(std::move(remedy)), result(code) {}
  std::string fix;
  CUptiResult result;
};

class ProfilerApi {
 public:
  /// Throws CounterError for a CUPTI that is too old, or that would end the program.
  explicit ProfilerApi(const Cupti& cupti);

  /// Returns the struct with its outputs. Throws CounterError.
  template <class Function, class Params>
  Params call(const char* name, Params params) const {
    const InFlight in_flight;
    Function* function = nullptr;
    const CUptiResult result =
        cupti_.library.bind(function, name) ? function(&params) : CUPTI_ERROR_API_NOT_IMPLEMENTED;
    if (result != CUPTI_SUCCESS) fail(name, result);
    return params;
  }

  /// Also initialises the profiler, which needs CUDA to be initialised.
  std::string chip_of(std::size_t device);
  /// Deinitialises the profiler. Call once all its objects are destroyed.
  void release() noexcept;

  /// Keeps an exit from tearing CUPTI down under a call. Throws CounterError once that has begun.
  struct InFlight {
    InFlight();
    InFlight(const InFlight&) = delete;
    InFlight& operator=(const InFlight&) = delete;
    ~InFlight();
  };

 private:
  [[noreturn]] void fail(const char* name, CUptiResult result) const;

  const Cupti& cupti_;
  bool initialised_ = false;
};

/// Call once the profiler or a part of it has started, so that recording ends before its own exit
/// handlers run.
void precede_profiler_at_exit(core::Vendor part = core::Vendor::none);

using Image = std::vector<std::uint8_t>;

/// `ask` returns the size when it is given no bytes, and otherwise fills them.
template <class Ask>
Image fetch_image(Ask&& ask) {
  Image image(ask(0, nullptr));
  ask(image.size(), image.data());
  return image;
}

}  // namespace gpuprof::cuda

/// The arguments after the struct's name are its designated inputs.
#define PROFILER_CALL(api, function, Params, ...) \
  (api).call<decltype(function)>(                 \
      #function,                                  \
      CUpti_##Params##_Params{.structSize = CUpti_##Params##_Params_STRUCT_SIZE, __VA_ARGS__})
