#include <utility>

#include "backends/factories.hpp"
#include "backends/opencl/collector.hpp"
#include "backends/opencl/installers.hpp"
#include "backends/opencl/opencl_control.hpp"
#include "backends/opencl/platforms.hpp"
#include "backends/opencl/recorder.hpp"
#include "core/record/core_meter.hpp"

namespace gpuprof::opencl {
namespace {

using namespace core;

constexpr const char* loader_name = "libOpenCL.so.1";

class OpenClBackend final : public Backend, public CompletionFences {
 public:
  SourceDef describe() const override {
    return {.name = "opencl", .label = "OpenCL", .records_allocations = true};
  }

  Parts parts() override { return {.fences = this, .devices = &device_services_}; }

  BackendInfo inspect() override {
    BackendInfo info{.name = "opencl"};
    info.available = attach(true, info.diagnostics);
    if (!loader_) return info;

    decltype(&clGetPlatformIDs) symbol = nullptr;
    loader_.bind(symbol, "clGetPlatformIDs");
    info.version = "loader " + SharedLibrary::path_of(symbol);
    if (!info.available) return info;
    info.version += layer_installed() ? ", hooked as a layer" : ", hooked in the drivers' tables";
    for (cl_platform_id platform : platforms_) {
      for (cl_device_id device : list_devices(platform))
        info.devices.push_back(describe_device(device));
    }
    if (info.devices.empty()) {
      info.available = false;
      info.diagnostics.push_back(
          {"backend_unavailable", Severity::error, "opencl", "No OpenCL platform has a device.",
           "Check the driver with clinfo, or install pocl-opencl-icd for the CPU."});
    } else if (!layer_installed()) {
      info.diagnostics.push_back({"no_layer", Severity::info, "opencl",
                                  "The loader did not take gpuprof's layer, so queues made "
                                  "before the first window may be untimed.",
                                  "Call gpuprof::prepare() before creating queues."});
    }
    return info;
  }

  bool attach(bool requested, std::vector<Diagnostic>& diagnostics) override {
    asked_to_attach_ = true;
    if (!loader_) loader_ = find_loader();
    if (!loader_ && requested) {
      loader_ = SharedLibrary::load(loader_name);
      if (!loader_) {
        diagnostics.push_back(
            {"backend_unavailable", Severity::error, "opencl",
             "There is no OpenCL loader: " + loader_.error() + ".",
             "Install ocl-icd-libopencl1 and a driver, such as pocl-opencl-icd."});
        return false;
      }
    }
    if (!loader_) return true;  // the program may yet load one, which then takes the layer

    install_hooks();
    diagnostics.insert(diagnostics.end(), unhooked_.begin(), unhooked_.end());
    if (!platforms_.empty()) return true;
    diagnostics.push_back(
        {"backend_unavailable", requested ? Severity::error : Severity::info, "opencl",
         "The OpenCL loader found no platform.",
         "Install a driver, such as pocl-opencl-icd, or point OCL_ICD_VENDORS at its .icd file."});
    return false;
  }

  Startup startup() override { return Startup::start_unattached; }

  void start(Sink sink, const Options& options) override {
    sink_ = sink;
    sink.note(opencl_api);
    with_hooks_ = !options.opencl_tracked_only;
    if (!with_hooks_) {
      sink.declare(Fact::tracked_only,
                   {"tracked_only", Severity::info, "opencl",
                    "Only the events that were passed to gpuprof::track are recorded.",
                    "Turn Options::opencl_tracked_only off to see every call."});
    }
    collector_.reset();
    collector_.emplace(sink);
    cores_.emplace(Queue::any_on_cpu());
    Recorder::open(sink, with_hooks_);
  }

  void poll() override { collector_->poll(); }

  static InFlight& in_flight(bool urgent) {
    return urgent ? Recorder::enqueues : Recorder::watermark_enqueues;
  }

  Fence insert_fence(bool urgent) override {
    const Fence fence{raw(Recorder::last_correlation_so_far())};
    // A new epoch would mix new enqueues with those that the drain thread still waits for.
    if (urgent || in_flight(urgent).count_earlier() == 0) in_flight(urgent).begin_epoch();
    return fence;
  }

  bool is_complete(Fence from, Fence to, bool urgent) override {
    const bool all_returned = in_flight(urgent).count_earlier() == 0;
    collector_->poll();
    return all_returned &&
           !collector_->has_outstanding(Correlation{raw(from)}, Correlation{raw(to)});
  }

  void request_flush(bool urgent) override {
    if (urgent) Queue::flush_used();
  }

  std::string pending_records(Fence from, Fence to) override {
    std::string records = collector_->as_pending(Correlation{raw(from)}, Correlation{raw(to)});
    if (const std::uint64_t stuck = Recorder::enqueues.count_earlier())
      encode_onto(records, still_in_call(stuck));
    if (Recorder::unseen_commands > 0) encode_onto(records, unseen());
    return records;
  }

  void stop(const Deadline& deadline) override {
    at_exit_ = deadline.at_exit;
    Recorder::close();
  }

  bool collect() override {
    // In this order: once no enqueue is in flight, every command is with the collector.
    const bool all_returned = Recorder::enqueues.count() == 0;
    // At exit, a command that starts now may need a compiler that has been destroyed.
    if (!at_exit_) Queue::flush_used();
    return (collector_->poll() && all_returned) || at_exit_;
  }

  void finish() override {
    if (const std::uint64_t stuck = Recorder::enqueues.count()) sink_.note(still_in_call(stuck));
    if (const auto use = Queue::any_on_cpu() ? cores_->read() : std::nullopt) sink_.note(*use);
    collector_->write_rest_as_pending();
    collector_.reset();
    if (Recorder::unseen_commands > 0) sink_.note(unseen());
    if (asked_to_attach_) {
      if (!loader_ && !at_exit_) check_late_loader();
    } else if (!hooks_installed() && find_loader()) {
      sink_.diagnose({"opencl_not_seen", Severity::info, "opencl",
                      "The program has an OpenCL loader, but gpuprof saw no call of it.",
                      "If it did use OpenCL, run it under `gpuprof run` with ocl-icd 2.3 or "
                      "later, or call gpuprof::prepare() first."});
    }
  }

  void abandon_after_fork() noexcept override {
    Recorder::close();
    Collector::forget_after_fork();
    Queue::forget_use();
  }

 private:
  /// Each enqueue that has not returned loses two records: its call and its command.
  Loss still_in_call(std::uint64_t enqueues) const {
    return {sink_.source, LossCause::still_in_call, 2 * enqueues};
  }

  Loss unseen() const {
    return {sink_.source, LossCause::extension,
            static_cast<std::uint64_t>(std::max<std::int64_t>(Recorder::unseen_commands, 0))};
  }

  /// Listing the platforms makes the loader take its layers. If it has none, patch instead.
  void install_hooks() {
    if (std::exchange(installed_, true)) return;
    platforms_ = list_platforms(loader_);
    if (layer_installed()) return;
    for (cl_platform_id platform : platforms_) {
      const std::string cause = patch_platform(loader_, platform);
      if (cause.empty()) continue;
      const std::string name = text_info(NextTables::of(platform).clGetPlatformInfo, platform,
                                         cl_platform_info{CL_PLATFORM_NAME});
      unhooked_.push_back(
          {"platform_not_hooked", Severity::warning, "opencl",
           "Commands on " + (name.empty() ? "a platform" : "the platform \"" + name + '"') +
               " are not seen: " + cause + ".",
           "Load gpuprof before the first OpenCL call, under a loader with layers, or pass "
           "events to gpuprof::track."});
    }
  }

  void check_late_loader() {
    loader_ = find_loader();
    if (!loader_) {
      sink_.diagnose({"backend_unavailable", Severity::info, "opencl",
                      "The program has not loaded an OpenCL loader.",
                      "To profile OpenCL, link with -lOpenCL."});
      return;
    }
    install_hooks();
    if (with_hooks_ && !layer_installed() && !platforms_.empty()) {
      sink_.diagnose({"loader_came_late", Severity::warning, "opencl",
                      "An OpenCL loader without layers was loaded inside the window, so its "
                      "commands were not seen.",
                      "Call gpuprof::prepare with \"opencl\" in Options::backends first."});
    }
  }

  Devices device_services_;
  SharedLibrary loader_;
  bool asked_to_attach_ = false;
  bool installed_ = false;
  std::vector<cl_platform_id> platforms_;
  std::vector<Diagnostic> unhooked_;

  Sink sink_;
  bool with_hooks_ = true;
  bool at_exit_ = false;
  std::optional<Collector> collector_;
  std::optional<CoreMeter> cores_;
};

}  // namespace

std::unique_ptr<Backend> make_backend() {
  return std::make_unique<OpenClBackend>();
}

}  // namespace gpuprof::opencl
