// Takes a benchmark's samples in batches, recording one window for each batch.
#include "bench/runner.hpp"

#include <gpuprof/scope.hpp>

#include <algorithm>

#include "analysis/timeline/timeline_builder.hpp"
#include "base/decimal.hpp"
#include "base/escape.hpp"
#include "base/progress_line.hpp"
#include "bench/caller.hpp"
#include "bench/window_samples.hpp"

namespace gpuprof::bench {
namespace {

using namespace std::chrono_literals;

std::optional<DeviceId> parse_device(const std::string& text) {
  if (text.empty()) return std::nullopt;
  const std::size_t colon = text.find(':');
  const auto index =
      colon != std::string::npos ? parse_unsigned(text.substr(colon + 1)) : std::nullopt;
  if (index) return DeviceId{text.substr(0, colon), *index};
  throw Failure{Status::not_started, "BenchmarkOptions::device is " + json_string(text) +
                                         R"(, and must be like "cuda:0" or "opencl:100".)"};
}

class WindowSource final : public Source {
 public:
  WindowSource(session::Recorder& recorder, std::function<void()> callable,
               const BenchmarkOptions& options, BenchmarkResult& result)
      : recorder_(recorder),
        options_(options),
        result_(result),
        recording_(options.recording),
        timeout_(options.timeout.value_or(recording_.stop_timeout)),
        only_(parse_device(options.device)) {
    // Each sample is synchronised, so a stop can only be waiting for work that has timed out.
    recording_.stop_timeout = std::min<std::chrono::milliseconds>(timeout_, 250ms);
    recording_.counters = {};
    if (only_) {
      core::DeviceControl* control = control_of(*only_);
      if (control == nullptr) {
        throw Failure{Status::not_started,
                      "There is no device " + options.device + ". `gpuprof doctor` lists them."};
      }
      control->make_current();
    }
    std::vector<std::function<void()>> setters;
    for (const auto& backend : recorder.session.backends) {
      const core::DeviceServices* devices = backend->parts().devices;
      if (auto setter = devices != nullptr ? devices->current_device_setter() : nullptr)
        setters.push_back(std::move(setter));
    }
    caller_.emplace(result.name, std::move(callable), options, setters);
  }

  Duration now() const override { return std::chrono::steady_clock::now().time_since_epoch(); }

  Samples take(std::uint64_t evaluations, std::uint64_t most, Duration time) override {
    const std::uint64_t taken = fill_window(recording_, evaluations, most, time);
    return read(close_window(), evaluations, taken);
  }

  /// Collects hardware counters in one more evaluation, whose times are discarded.
  void collect_counters() {
    Options counting = recording_;
    counting.counters = options_.recording.counters;
    fill_window(counting, 1, 1, {});
    const analysis::Timeline timeline = analysis::build_timeline({recorder_.program.stop()});
    for (const Diagnostic& diagnostic : timeline.diagnostics) {
      if (diagnostic.severity != Severity::info && diagnostic.code != "kernels_replayed")
        note(diagnostic);
    }
    add_counters(timeline, result_);
  }

  /// The latest window's info diagnostics, which may explain why no backend saw any work.
  std::vector<Diagnostic> info_diagnostics;
  /// The work that the callable declared with GPUPROF_WORK in the latest window.
  std::optional<counters::Amounts> declared;

 private:
  /// Opens a window, and leaves it open unless this throws. Returns the number of samples.
  std::uint64_t fill_window(const Options& options, std::uint64_t evaluations, std::uint64_t most,
                            Duration time) {
    const gpuprof::Status status = recorder_.program.start(options);
    if (!status) throw Failure{Status::not_started, status.message};
    std::uint64_t taken = 0;
    try {
      const Duration end = now() + time;
      do {
        prepare_evaluation();
        caller_->evaluate(evaluations);
        wait_for_device();
      } while (++taken < most && now() < end);
      look_for_throttling();
    } catch (const Failure& failure) {
      if (failure.status == Status::threw) recorder_.program.wait_for_device(timeout_);
      if (failure.status == Status::timed_out) give_up();
      close_window();
      throw;
    } catch (...) {
      recorder_.program.stop();
      throw;
    }
    return taken;
  }

  core::DeviceControl* control_of(const DeviceId& id) {
    const auto [entry, added] = controls_.try_emplace({id.backend, id.index});
    const core::DeviceServices* devices = recorder_.devices_of(id.backend);
    if (added && devices != nullptr) entry->second = devices->make_control(id.index);
    return entry->second.get();
  }

  void give_up() {
    for (const auto& [id, control] : controls_) {
      if (control) control->give_up();
    }
  }

  void wait_for_device() {
    const std::optional<bool> finished = recorder_.program.wait_for_device(timeout_);
    if (!finished) {
      throw Failure{Status::incomplete,
                    "The benchmark's window was closed. The callable must not call profile_stop."};
    }
    if (*finished) return;
    throw Failure{Status::timed_out,
                  "Device work did not finish within " + std::to_string(timeout_.count()) +
                      " ms, and may still be running. Look for a kernel or a wait that never ends, "
                      "or raise BenchmarkOptions::timeout."};
  }

  void prepare_evaluation() {
    if (options_.setup) {
      caller_->set_up();
      wait_for_device();
    }
    if (!options_.cold_cache) return;
    GPUPROF_SCOPE(untimed_scope);
    for (const auto& [id, control] : controls_) {
      try {
        if (!control) throw Error("its backend has no way to");
        control->evict_cache();
      } catch (const Error& error) {
        throw Failure{Status::not_started, "The cache of " + id.first + ":" +
                                               std::to_string(id.second) +
                                               " cannot be cleared: " + error.what() + "."};
      }
    }
  }

  /// Call this right after a batch, before the device cools down.
  void look_for_throttling() {
    for (const auto& [id, control] : controls_) {
      const std::string causes = control ? control->throttling() : "";
      if (causes.empty()) continue;
      note({"throttled", Severity::warning, id.first, "The device was held back by " + causes + ".",
            "For times that repeat, lock its clocks lower, as with nvidia-smi --lock-gpu-clocks."});
    }
  }

  /// Adds a diagnostic, replacing an earlier one with the same code and backend.
  void note(const Diagnostic& diagnostic) {
    std::erase_if(result_.diagnostics, [&](const Diagnostic& known) {
      return known.code == diagnostic.code && known.backend == diagnostic.backend;
    });
    result_.diagnostics.push_back(diagnostic);
  }

  analysis::Timeline close_window() {
    analysis::Timeline timeline = analysis::build_timeline({recorder_.program.stop()});
    info_diagnostics.clear();
    for (const Diagnostic& diagnostic : timeline.diagnostics) {
      if (diagnostic.severity == Severity::info) {
        info_diagnostics.push_back(diagnostic);
      } else if (diagnostic.code != "not_started") {
        note(diagnostic);
      }
    }
    return timeline;
  }

  Samples read(const analysis::Timeline& timeline, std::uint64_t evaluations, std::uint64_t taken) {
    WindowSamples found = samples_in(timeline, evaluations, only_);
    // Other warnings may be about a backend that the callable does not use.
    const auto spoils = [](const Diagnostic& diagnostic) {
      return diagnostic.severity == Severity::error || diagnostic.code == "links_dropped";
    };
    const Completeness& counts = timeline.completeness;
    if ((counts.dropped | counts.invalid | counts.untimed | counts.pending) != 0 ||
        found.samples.size() != taken || std::ranges::any_of(timeline.diagnostics, spoils)) {
      throw Failure{Status::incomplete,
                    "Some records were lost or have no times. The diagnostics say why."};
    }
    for (const Device& device : found.devices) {
      const DeviceId id{device.backend, device.index};
      if (std::ranges::none_of(result_.devices, [&](const Device& known) { return id.is(known); }))
        result_.devices.push_back(device);
      control_of(id);
    }
    if (found.left_out_work) {
      note({"other_devices", Severity::warning, "core",
            "Work on other devices than " + options_.device + " was left out.",
            "Leave BenchmarkOptions::device empty to time all of it."});
    }
    declared = declared_in(timeline, evaluations * taken);
    return std::move(found.samples);
  }

  session::Recorder& recorder_;
  const BenchmarkOptions& options_;
  BenchmarkResult& result_;
  Options recording_;
  std::chrono::milliseconds timeout_;
  std::optional<DeviceId> only_;
  std::map<std::pair<std::string, std::uint64_t>, std::unique_ptr<core::DeviceControl>> controls_;
  std::optional<Caller> caller_;
};

}  // namespace

BenchmarkResult run(session::Recorder& recorder, const std::string& name,
                    std::function<void()> callable, const BenchmarkOptions& options) {
  BenchmarkResult result{
      .name = name, .repetitions = options.repetitions, .cold_cache = options.cold_cache};
  if (const std::string error = options_error(options); !error.empty()) {
    result.message = "In BenchmarkOptions, " + error + ".";
    return result;
  }
  ProgressLine line(name, options.progress);
  std::optional<WindowSource> source;
  try {
    source.emplace(recorder, std::move(callable), options, result);
    measure(
        *source, options, [&](const std::string& status) { line.show(status); }, result);
    if (!options.recording.counters.metrics.empty()) source->collect_counters();
    add_declared_share(options, source->declared, result);
    result.status = Status::ok;
  } catch (const Failure& failure) {
    result.status = failure.status;
    result.message = failure.message;
    result.exception = failure.exception;
    if (failure.status == Status::nothing_launched)
      std::ranges::copy(source->info_diagnostics, std::back_inserter(result.diagnostics));
  } catch (const Error& error) {
    result.message = std::string("The device cannot be used: ") + error.what() + ".";
  }
  return result;
}

}  // namespace gpuprof::bench
