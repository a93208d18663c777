// Hardware counters for one window. This header does not include CUPTI's profiler headers, which
// older toolkits lack.
#pragma once

#include <gpuprof/counters.hpp>
#include <gpuprof/options.hpp>

#include <functional>
#include <memory>

#include "backends/cuda/cubins.hpp"
#include "backends/cuda/cupti_library.hpp"
#include "backends/cuda/driver.hpp"
#include "core/record/sink.hpp"

namespace gpuprof::cuda {

/// A driver call that submits work to a context, as it begins or returns.
struct Launch {
  /// `other` is a copy, a fill, a free or the start of a capture, none of which may overlap a
  /// counter replay.
  enum class Of : std::uint8_t { kernel, graph, other };

  Of what = Of::kernel;
  bool entering = true;
  bool succeeded = false;
  CUcontext context = nullptr;
  const char* kernel = nullptr;  // mangled
  core::Correlation correlation{};
};

/// A failure becomes a diagnostic, and tracing continues.
class CounterReader {
 public:
  struct Setting {
    const Driver& driver;
    const Cupti& cupti;
    core::Sink sink;
    core::ClockId clock;
    std::uint64_t origin;  // CUPTI's time at the start of the window
    CounterOptions options;
    std::function<bool()> capturing;  // whether a stream may be under capture, so nothing may wait
    std::function<void()> take_records;  // from CUPTI, also those without times
    std::shared_ptr<const CubinStore> cubins = nullptr;
    bool tracing_has_been_off = false;  // of kernels, since CUPTI was attached
  };

  virtual ~CounterReader() = default;

  // On the program's threads.
  virtual void on_launch(const Launch& launch) = 0;
  virtual void on_context_end([[maybe_unused]] CUcontext context) {}
  virtual void on_module_unload([[maybe_unused]] CUcontext context) {}

  /// Later launches are not the window's. It does not block.
  virtual void stop() = 0;

  /// CUPTI has shut itself down, and no call that is under way will report its return.
  virtual void abandon() { stop(); }

  // These may block for as long as a kernel runs, and come one at a time.
  virtual void begin() {}
  virtual void poll() {}
  /// Writes what it has been holding back, for a snapshot.
  virtual void flush() {}
  /// Releases the counter hardware, unless the process is exiting. Not called after `abandon`.
  virtual void finish(bool at_exit) = 0;
};

/// Null, after a diagnostic, if this build or this CUPTI has no counters.
std::shared_ptr<CounterReader> make_counter_reader(const CounterReader::Setting& setting);

/// As gpuprof::metrics.
std::vector<Metric> list_metrics(const std::string& chip);

}  // namespace gpuprof::cuda
