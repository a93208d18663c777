#include <utility>

#include "backends/factories.hpp"
#include "backends/rocm/correlation_tracker.hpp"
#include "backends/rocm/hsa/queue_tracker.hpp"
#include "backends/rocm/rocm_control.hpp"
#include "base/serial_executor.hpp"
#include "core/device/ceilings.hpp"
#include "core/inject/environment.hpp"
#include "core/record/host_clock.hpp"

namespace gpuprof::rocm {
namespace {

using namespace core;
using namespace std::chrono_literals;

constexpr std::int64_t millisecond = 1'000'000;
constexpr std::uint64_t all_calls = ~std::uint64_t{0};

Diagnostic unknown_version(const Runtime& runtime) {
  return {"hip_version_unknown", Severity::warning, "rocm",
          "This gpuprof does not know the tracing layout of " + runtime.version_text +
              ". It records device work alone, without calls, scopes or grids, and of a "
              "non-blocking stream only what the program has waited for.",
          "Build gpuprof with the headers of HIP " + runtime.version.text() +
              ": install hip-dev, and set ROCM_PATH."};
}

/// Without a layout, gpuprof can flush only the default streams. Empty if nothing is missing.
std::string missing_without_layout(bool flushed) {
  if (!flushed) return "HIP work was still running, so an unknown number of records are missing.";
  if (const std::uint64_t count = Hook::undelivered_commands()) {
    return "HIP still held the records of " + std::to_string(count) +
           " of its kernels and copies, which are missing.";
  }
  return Hook::has_unawaited_graph() ? "HIP may still have held some records of a graph's nodes."
                                     : "";
}

/// rocprof 1 and 2 use the same slot. rocprofv3 does not.
bool started_by_rocprof() {
  for (const char* variable : {"HSA_TOOLS_LIB", "LD_PRELOAD"}) {
    for (const char* tool : {"libroctracer", "librocprofiler64", "librocprofiler_tool"}) {
      if (value_of(variable).find(tool) != std::string_view::npos) return true;
    }
  }
  return false;
}

class RocmBackend final : public Backend, public CompletionFences {
 public:
  SourceDef describe() const override {
    const bool is_hsa_alone = wants_hsa_ && find_hip(false) == nullptr;
    return {.name = "rocm", .label = is_hsa_alone ? "HSA" : "HIP", .records_allocations = true};
  }

  Parts parts() override { return {.fences = this, .devices = &device_services_}; }

  BackendInfo inspect() override {
    BackendInfo info{.name = "rocm"};
    info.available = attach(true, info.diagnostics);
    if (hip_ == nullptr) return info;
    const Hook::OwnCalls own;
    const Runtime runtime = Runtime::ask(*hip_);
    info.version = runtime.version_text + " from " + hip_->path();
    for (const HipDevice& device : runtime.devices) info.devices.push_back(device.described);
    if (info.available && !runtime.layout) info.diagnostics.push_back(unknown_version(runtime));
    if (info.devices.empty()) {
      info.available = false;
      info.diagnostics.push_back(no_device(Severity::error));
    }
    return info;
  }

  void configure(const Options& options) override {
    wants_hsa_ = options.hsa;
    if (wants_hsa_) hsa::ApiTable::want();
  }

  bool attach(bool requested, std::vector<Diagnostic>& diagnostics) override {
    const auto hsa_problem = wants_hsa_ ? hsa::ApiTable::problem(true) : std::nullopt;
    if (hsa_problem) diagnostics.push_back(*hsa_problem);
    reported_hsa_problem_ = hsa_problem.has_value();
    requested_ = requested;
    hip_ = find_hip(requested && !wants_hsa_);
    if (hip_ == nullptr && (!requested || wants_hsa_)) return true;  // the program may yet load it
    const Severity severity = requested ? Severity::error : Severity::warning;
    if (hip_ == nullptr) {
      diagnostics.push_back({"backend_unavailable", severity, "rocm",
                             "There is no HIP runtime, libamdhip64.",
                             "Install ROCm, or set ROCM_PATH."});
    } else if (hip_->register_tracer == nullptr) {
      diagnostics.push_back({"hip_too_old", severity, "rocm",
                             hip_->path() + " has no hook for a tracer, so HIP is not recorded.",
                             "Use ROCm 5.6 or later."});
    } else if (started_by_rocprof()) {
      diagnostics.push_back(
          {"hook_busy", severity, "rocm",
           "rocprof has HIP's one hook for a tracer, so gpuprof leaves HIP to it.",
           "Run without rocprof."});
    } else {
      Hook::install(*hip_);  // each time, since roctracer may have had the slot in between
      hook_roctx();
      return hooked_ = true;
    }
    return hooked_ = false;
  }

  Startup startup() override {
    return find_hip(false) != nullptr ? Startup::attach : Startup::wait_for_use;
  }

  void start(Sink sink, const Options& options) override {
    tracker_.reset();
    const std::optional<std::uint64_t> now = hooked_ ? hip_->now_ns() : std::nullopt;
    // ROCr's clock, where the runtime has yet to start.
    setting_ = {sink, ClockId{Buffer::new_id()}, now.value_or(read_clock_ns(CLOCK_BOOTTIME)),
                Hook::last_correlation.load()};
    *flushed_until_ = setting_.earlier_calls;
    paired_ns_ = 0;
    checked_ns_ = monotonic_ns();
    slot_lost_ = std::make_shared<bool>();
    at_exit_ = false;
    traces_hsa_ = options.hsa;
    Hook::open(sink, options.api_calls);
    if (!traces_hsa_) return;
    hsa::QueueTracker::open(sink, setting_.clock, setting_.origin_ns);
    hsa::ApiTable::open(sink, options.api_calls);
  }

  void poll() override {
    // Checked periodically, since a window that ends with the process cannot check at its end.
    if (hooked_ && monotonic_ns() - checked_ns_ > 1000 * millisecond && executor_.idle())
      check_slot();
    if (traces_hsa_) hsa::QueueTracker::poll();
    if (!read_inbox()) return;
    if (monotonic_ns() - paired_ns_ < 100 * millisecond) return;
    pair_clock();
    flush(1000 * millisecond, true);  // or a long window would keep every graph's launch
  }

  Fence insert_fence(bool) override { return Fence{Hook::last_correlation.load()}; }

  bool is_complete(Fence from, Fence to, bool urgent) override {
    // Read first: once no call is entering, each earlier one is in the inbox.
    const bool entering = Hook::entering_calls != 0;
    const bool in_use = read_inbox();
    if (traces_hsa_ && hsa::QueueTracker::has_outstanding(raw(from), raw(to))) return false;
    if (!in_use) return !entering;
    // Only the default stream can be flushed then, and only for a reader that is waiting.
    if (!Hook::runtime()->layout)
      return !urgent || *flushed_until_ >= raw(to) || Hook::runtime()->devices.empty();
    return !entering && !tracker_->has_outstanding(raw(from), raw(to));
  }

  bool needs_flushes() const override { return tracker_ && !Hook::runtime()->layout; }

  void request_flush(bool urgent) override {
    if (!tracker_ || !executor_.idle()) return;
    if (Hook::runtime()->layout) return flush(urgent ? 0 : 100 * millisecond, false);
    if (!urgent) return;
    executor_.post([hip = hip_, until = flushed_until_, last = Hook::last_correlation.load()] {
      if (flush_default_streams(*hip, *Hook::runtime())) *until = std::max(until->load(), last);
    });
  }

  std::string pending_records(Fence from, Fence to) override {
    std::string records;
    if (traces_hsa_) records = hsa::QueueTracker::pending_records(raw(from), raw(to));
    if (!tracker_) return records;
    pair_clock();
    if (Hook::runtime()->layout) return records + tracker_->pending_records(raw(from), raw(to));
    const std::string missing = missing_without_layout(is_complete(from, to, true));
    return missing.empty() ? records : records + records_held(missing);
  }

  void stop(const Deadline& deadline) override {
    at_exit_ = deadline.at_exit;
    Hook::stop();
    hsa::ApiTable::close();
  }

  bool collect() override {
    const bool records_alone = Hook::runtime() != nullptr && !Hook::runtime()->layout;
    if (is_complete({}, records_alone ? insert_fence(true) : Fence{all_calls}, true)) return true;
    request_flush(true);
    return false;
  }

  void finish() override {
    if (hooked_ && !at_exit_) {
      check_slot();
      executor_.wait(1s);
    }
    read_inbox();
    const Sink sink = setting_.sink;
    for_each_record(
        pending_records({}, insert_fence(true)), [&](RecordKind kind, std::string_view body) {
          dispatch<Operation, Packet>(kind, body, [&](const auto& record) { sink.write(record); });
          dispatch<Loss, WindowFact, DiagnosticRecord>(
              kind, body, [&](const auto& record) { sink.note(record); });
        });
    Hook::close();
    tracker_.reset();
    if (traces_hsa_) finish_hsa();
    if (traces_hsa_ && hsa::ApiTable::was_wrapped() && find_hip(false) == hip_) return;
    if (hip_ == nullptr || (Hook::runtime() == nullptr && !hip_->now_ns())) note_absence();
  }

  void abandon_after_fork() noexcept override {
    Hook::forget_after_fork();
    hsa::ApiTable::close();
    hsa::QueueTracker::forget_after_fork();
  }

 private:
  static Diagnostic no_device(Severity severity) {
    return {"backend_unavailable", severity, "rocm", "HIP found no device.",
            "Check rocminfo, the permissions of /dev/kfd, and HIP_VISIBLE_DEVICES."};
  }

  /// False while the program has made no call in the window.
  bool read_inbox() {
    const Runtime* runtime = Hook::runtime();
    if (runtime == nullptr ||
        (!tracker_ && Hook::last_correlation.load() == setting_.earlier_calls))
      return false;
    if (!tracker_) begin(*runtime);
    const std::int64_t now = monotonic_ns();
    Hook::inbox.take([&](Message message) { tracker_->take(std::move(message), now); });
    for (const int device : waiter_.idle() ? tracker_->take_stalled_devices(now) : std::set<int>())
      waiter_.post([hip = hip_, device] { wait_for_default_stream(*hip, device); });
    tracker_->close_flushed(now);
    return true;
  }

  void begin(const Runtime& runtime) {
    const Sink sink = setting_.sink;
    tracker_.emplace(setting_, runtime, streams_);
    sink.note(hip_api);
    for (const HipDevice& device : runtime.devices)
      sink.note(record_of(sink.source, with_cached_ceilings(device.described)));
    if (runtime.devices.empty())
      return sink.diagnose(no_device(requested_ ? Severity::error : Severity::info));
    if (!runtime.layout) {
      sink.declare(Fact::no_calls, unknown_version(runtime));
      note_unknown_allocations();
    }
    if (SharedLibrary::find_loaded_like("librocprofiler-sdk-roctx")) {  // which has no hook
      sink.diagnose({"roctx_not_seen", Severity::info, "rocm",
                     "The ranges of rocprofiler-sdk's roctx library are not recorded.",
                     "Link with libroctx64 instead, or use GPUPROF_SCOPE."});
    }
    sink.note(ClockDef{setting_.clock, sink.source, "HSA", 1'000'000'000});
    pair_clock();
  }

  void note_unknown_allocations() const {
    SourceDef source = describe();
    source.id = setting_.sink.source;
    source.records_allocations = false;
    setting_.sink.note(source);
  }

  void finish_hsa() const {
    if (hsa::QueueTracker::close()) note_unknown_allocations();
    if (const auto problem = reported_hsa_problem_ ? std::nullopt : hsa::ApiTable::problem(false))
      setting_.sink.diagnose(*problem);
  }

  void pair_clock() {
    paired_ns_ = monotonic_ns();
    if (!hip_->now_ns()) return;
    setting_.sink.note(measure_pair(setting_.clock, [&] {
      return stamp_since(setting_.origin_ns, hip_->now_ns().value_or(0));
    }));
  }

  void flush(std::int64_t age_ns, bool graphs_only) {
    if (!executor_.idle()) return;
    // A callback on the default stream is a barrier for all blocking streams, which could deadlock
    // those that wait for each other. So while there are other streams, one is added only for a
    // waiting reader.
    const bool skip_default = age_ns != 0 && streams_.any_but_default();
    for (const CorrelationTracker::Flush& one :
         tracker_->take_flushes(monotonic_ns() - age_ns, graphs_only, skip_default))
      executor_.post(
          [hip = hip_, window = setting_.sink.window, one] { flush_stream(*hip, window, one); });
  }

  /// The slot cannot be read, and whoever registers last has it. So see if a call reaches our hook.
  void check_slot() {
    checked_ns_ = monotonic_ns();
    if (!hip_->now_ns()) return;  // that call would start the runtime
    executor_.post([hip = hip_, sink = setting_.sink, lost = slot_lost_] {
      const Hook::OwnCalls own;
      int count = 0;
      if (hip->call("hipGetDeviceCount", &count) != 0 || Hook::OwnCalls::reached_hook() ||
          std::exchange(*lost, true))
        return;
      try {
        sink.diagnose(
            {"hook_taken", Severity::error, "rocm",
             "Another tool took HIP's one hook for a tracer inside the window. What followed "
             "is missing.",
             "Do not run a user of roctracer, such as an older torch.profiler, at the same time."});
      } catch (const std::bad_alloc&) {
        sink.drop(LossCause::vendor);
      }
    });
  }

  void note_absence() const {
    // AMD's OpenCL starts HSA too, and has a backend of its own.
    if (!traces_hsa_ && hsa::ApiTable::is_used() && find_hip(false) == nullptr &&
        !SharedLibrary::find_loaded_like("libamdocl")) {
      return setting_.sink.diagnose({"hsa_not_traced", Severity::warning, "rocm",
                                     "The program uses HSA without HIP, and that was not recorded.",
                                     "Record again with Options::hsa."});
    }
    if (hip_ != nullptr) {
      // HIP 6.0 tells the hook nothing of a call in which it fails to start.
      return setting_.sink.diagnose({"backend_unavailable", Severity::info, "rocm",
                                     "HIP found no device, or the program did not use it.",
                                     "Run `gpuprof doctor`."});
    }
    setting_.sink.diagnose(
        find_hip(false) == nullptr
            ? Diagnostic{"backend_unavailable", Severity::info, "rocm",
                         "The program has not loaded HIP's runtime.",
                         "To profile HIP, link with -lamdhip64."}
            : Diagnostic{"hip_came_late", Severity::warning, "rocm",
                         "HIP's runtime was loaded inside the window, so its work was not seen.",
                         hsa::ApiTable::was_offered()
                             ? "Load it before the program starts HSA, with LD_PRELOAD if need be."
                             : "Load it first, or use `gpuprof run`."});
  }

  Devices device_services_;
  const Hip* hip_ = nullptr;
  bool requested_ = false;
  bool hooked_ = false;
  bool at_exit_ = false;
  bool wants_hsa_ = false;
  bool traces_hsa_ = false;  // in the open window
  bool reported_hsa_problem_ = false;
  StreamNumbers streams_;
  SerialExecutor executor_{"rocm"};
  SerialExecutor waiter_{"rocm wait"};  // apart, so that a long wait holds up no flush

  CorrelationTracker::Setting setting_{};
  std::optional<CorrelationTracker> tracker_;
  std::int64_t paired_ns_ = 0;

  std::int64_t checked_ns_ = 0;
  std::shared_ptr<bool> slot_lost_;  // used only on the executor's thread
  // Without a layout: the last call whose work has been flushed.
  std::shared_ptr<std::atomic<std::uint64_t>> flushed_until_ =
      std::make_shared<std::atomic<std::uint64_t>>(0);
};

}  // namespace

std::unique_ptr<Backend> make_backend() {
  return std::make_unique<RocmBackend>();
}

}  // namespace gpuprof::rocm
