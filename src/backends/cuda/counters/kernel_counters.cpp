// Counters over single kernels. The range profiler runs only from the start of a chosen launch's
// call to its return, and the context's other launches wait meanwhile. So each range is one known
// kernel, and the other kernels keep their traced times.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <thread>

#include "backends/cuda/counters/launch_gate.hpp"
#include "backends/cuda/counters/range_profiler.hpp"
#include "backends/cuda/counters/readers.hpp"
#include "base/pattern.hpp"
#include "core/device/kernel_names.hpp"
#include "core/record/definitions.hpp"

namespace gpuprof::cuda {
namespace {

class KernelCounters final : public CounterReader {
 public:
  explicit KernelCounters(const Setting& setting)
      : setting_(setting), api_(setting.cupti), definitions_(setting.sink) {}

  void on_launch(const Launch& launch) override {
    std::unique_lock lock(mutex_);
    const auto known = active_calls_.find(std::this_thread::get_id());
    if (known == active_calls_.end()) {
      if (launch.entering) enter(launch, lock);
    } else if ((known->second.depth += launch.entering ? 1 : -1) == 0) {
      leave(known->second, launch, lock);
      active_calls_.erase(known);
    }
  }

  void on_context_end(CUcontext context) override {
    if (!gate_.enter(context, true)) return;
    const GateGuard guard(gate_, context, true);
    const std::lock_guard lock(mutex_);
    const auto ended = profilers_.extract(context);
    if (!ended || !ended.mapped()) return;
    // As an active call, so that the driver calls which CUPTI makes do not wait at the gate.
    const auto [call, added] = active_calls_.try_emplace(std::this_thread::get_id());
    ended.mapped()->disable();
    if (added) active_calls_.erase(call);
  }

  void stop() override { stopped_ = true; }

  void abandon() override {
    stopped_ = true;
    gate_.close_now();
  }

  void finish(bool at_exit) override {
    gate_.close_when_free();
    const std::lock_guard lock(mutex_);
    if (!at_exit) {
      for (const auto& [context, profiler] : std::exchange(profilers_, {})) {
        const PushedContext pushed(setting_.driver, context);
        if (profiler) profiler->disable();
      }
      plans_.clear();
      api_.release();
    }
    if (chosen_any_) return;
    report_unavailable(
        setting_,
        setting_.options.kernels.empty()
            ? CounterError("no CUDA kernel that can be counted was launched in the window",
                           "Launch kernels outside graphs. For other APIs, declare the work "
                           "with GPUPROF_WORK.")
            : CounterError("no kernel that can be counted has one of the names asked for",
                           "The summary lists the kernels. In a name, * is any text."));
  }

 private:
  struct Kernel {
    bool wanted = false;
    std::uint64_t launches = 0;
  };

  /// Leaves the gate when it is destroyed.
  class GateGuard {
   public:
    GateGuard(LaunchGate& gate, CUcontext context, bool exclusive)
        : gate_(gate), context_(context), exclusive_(exclusive) {}
    GateGuard(const GateGuard&) = delete;
    GateGuard& operator=(const GateGuard&) = delete;
    ~GateGuard() { gate_.leave(context_, exclusive_); }

   private:
    LaunchGate& gate_;
    CUcontext context_;
    bool exclusive_;
  };

  /// A thread's call, from its entry to its return.
  struct ActiveCall {
    int depth = 1;  // it may make such calls itself
    std::optional<GateGuard> guard;
    RangeProfiler* running = nullptr;
  };

  using Lock = std::unique_lock<std::recursive_mutex>;

  /// The profiler's start and stop wait for the device, and so must not hold up other contexts.
  template <class Step>
  static auto unlocked(Lock& lock, Step&& step) {
    struct Relock {
      Lock& lock;
      ~Relock() { lock.lock(); }
    } const relock{lock};
    lock.unlock();
    return step();
  }

  void enter(const Launch& launch, Lock& lock) {
    ActiveCall& call = active_calls_[std::this_thread::get_id()];
    const bool chosen = !stopped_ && is_chosen(launch);
    if (!unlocked(lock, [&] { return gate_.enter(launch.context, chosen); })) return;
    call.guard.emplace(gate_, launch.context, chosen);
    // A capture may have begun during the wait.
    if (!chosen || stopped_ || skips_for_graphs(launch)) return;
    chosen_any_ = true;
    attempt(launch.context, [&] {
      RangeProfiler* profiler = profiler_of(launch.context);
      if (profiler != nullptr) unlocked(lock, [&] { profiler->start(); });
      call.running = profiler;
    });
  }

  void leave(ActiveCall& call, const Launch& launch, Lock& lock) {
    if (call.running == nullptr) return;
    call.depth = 1;
    attempt(launch.context, [&] {
      const bool one_kernel = unlocked(lock, [&] { return call.running->stop(); });
      // CUPTI never finishes a replayed kernel's record, which would hold back all later ones.
      // The context is idle now, so none of its other work loses its times.
      unlocked(lock, setting_.take_records);
      if (launch.succeeded)
        write(call.running->plan(), one_kernel ? call.running->values() : std::vector<double>(),
              launch.correlation);
    });
  }

  /// After a failure, no more counters are read in that context.
  template <class Step>
  void attempt(CUcontext context, Step&& step) noexcept {
    try {
      try {
        step();
      } catch (const CounterError& error) {
        if (const auto failed = std::move(profilers_[context])) failed->disable();
        report_unavailable(setting_, error);
      }
    } catch (const std::exception&) {
      setting_.sink.drop(core::LossCause::links);
    }
  }

  bool skips_for_graphs(const Launch& launch) {
    if (launch.what != Launch::Of::graph && !setting_.capturing()) return false;
    report_once(
        "counters_skip_graphs", Severity::info,
        "Kernels in graphs, and those launched while a graph is being made, have no counters.",
        "Launch them outside a graph to count them, or sample the device.");
    return true;
  }

  bool is_chosen(const Launch& launch) {
    if (launch.what == Launch::Of::other || skips_for_graphs(launch)) return false;
    const auto [entry, added] = kernels_.try_emplace(launch.kernel != nullptr ? launch.kernel : "");
    Kernel& kernel = entry->second;
    if (added) kernel.wanted = is_wanted(entry->first);
    const std::uint64_t most = setting_.options.max_launches;
    return kernel.wanted && (most == 0 || kernel.launches++ < most);
  }

  bool is_wanted(const std::string& mangled) {
    const std::string name = core::demangle(mangled);
    const auto fits = [&](const std::string& pattern) {
      return matches_name(pattern, name) || pattern == mangled;
    };
    const std::vector<std::string>& patterns = setting_.options.kernels;
    if (!patterns.empty() && std::ranges::none_of(patterns, fits)) return false;
    if (!core::communicates(name)) return true;
    report_once(
        "counters_skip_communication", Severity::info,
        "Communication kernels have no counters, since they would wait for their peers for ever.",
        "None is needed. They are traced as usual.");
    return false;
  }

  RangeProfiler* profiler_of(CUcontext context) {
    const auto [entry, added] = profilers_.try_emplace(context);
    if (!added) return entry->second.get();
    CUdevice device = 0;
    setting_.driver.call("cuCtxGetDevice", &device);
    const MetricPlan& plan = plan_of(device, context);
    if (!plan.names.empty()) entry->second = std::make_unique<RangeProfiler>(api_, context, plan);
    return entry->second.get();
  }

  const MetricPlan& plan_of(CUdevice device, CUcontext context) {
    auto known = plans_.find(device);
    if (known == plans_.end()) {
      const std::string chip = api_.chip_of(static_cast<std::size_t>(device));
      Image available = fetch_image([&](std::size_t size, std::uint8_t* bytes) {
        return PROFILER_CALL(api_, cuptiProfilerGetCounterAvailability,
                             Profiler_GetCounterAvailability, .ctx = context,
                             .counterAvailabilityImageSize = size,
                             .pCounterAvailabilityImage = bytes)
            .counterAvailabilityImageSize;
      });
      known = plans_
                  .try_emplace(device, api_, chip, false, std::move(available),
                               setting_.options.metrics)
                  .first;
      report_unknown(setting_, known->second);
    }
    if (const std::size_t passes = known->second.passes;
        setting_.options.single_pass && passes > 1) {
      throw CounterError(
          "these metrics need " + std::to_string(passes) + " passes, and one is allowed",
          "Choose fewer, or the set memory or utilisation.");
    }
    return known->second;
  }

  void write(const MetricPlan& plan, const std::vector<double>& values,
             core::Correlation correlation) {
    const core::Sink sink = setting_.sink;
    for (std::size_t index = 0; index < plan.names.size(); ++index) {
      const std::string& name = plan.names[index];
      if (values.empty() || !std::isfinite(values[index])) {
        if (missing_.insert(name).second) sink.note(core::MetricMissing{name});
        report_once("counters_incomplete", Severity::warning,
                    "CUPTI gave no value for some counters of some launches.",
                    "A ratio has none where its divisor is 0. Otherwise ask for fewer metrics.");
      } else if (const core::StringId id = definitions_.string(name); id != core::StringId::none) {
        sink.write(core::Counter{id, values[index], sink.source, correlation});
      } else {
        sink.drop(core::LossCause::links);
      }
    }
    if (!reported_.contains("kernels_replayed"))
      sink.note(core::WindowFact{core::Fact::kernels_replayed});
    report_once(
        "kernels_replayed", Severity::warning,
        "Kernels ran one at a time for their counters, in " + std::to_string(plan.passes) +
            (plan.passes == 1 ? " pass" : " passes") +
            ". They have no traced times, and their calls and scopes took far longer than usual.",
        "Profile without counters for times.");
  }

  void report_once(const char* code, Severity severity, std::string message, const char* fix) {
    if (reported_.insert(code).second)
      setting_.sink.diagnose({code, severity, "cuda", std::move(message), fix});
  }

  const Setting setting_;
  ProfilerApi api_;
  std::atomic<bool> stopped_{false};
  LaunchGate gate_;

  std::recursive_mutex mutex_;  // guards the rest; CUPTI's own calls may call back
  std::map<std::thread::id, ActiveCall> active_calls_;
  bool chosen_any_ = false;
  core::Definitions definitions_;
  std::map<std::string, Kernel> kernels_;
  std::map<CUdevice, MetricPlan> plans_;
  std::map<CUcontext, std::unique_ptr<RangeProfiler>> profilers_;  // null after an error
  std::set<std::string> missing_;
  std::set<std::string_view> reported_;
};

}  // namespace

std::shared_ptr<CounterReader> make_kernel_counters(const CounterReader::Setting& setting) {
  return std::make_shared<KernelCounters>(setting);
}

}  // namespace gpuprof::cuda
