#include "analysis/timeline/own_cost.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/timeline/arithmetic.hpp"

namespace gpuprof::analysis {
namespace {

// In nanoseconds, rounded from docs/performance.md.
constexpr double scope_ns = 35;
constexpr double hooked_call_ns = 100;
constexpr double hooked_operation_ns = 400;
constexpr double nvidia_opencl_event_ns = 8000;
constexpr double cupti_call_ns = 150;
constexpr double cupti_launch_ns = 1000;  // on top of its call and its operation
constexpr double cupti_operation_ns = 400;

class OverheadModel {
 public:
  explicit OverheadModel(const std::vector<Device>& devices) : devices_(devices) {}

  void add_scopes(double count) { ns_ += count * scope_ns; }

  void add_calls(std::string_view backend, std::string_view name, double count) {
    const auto has = [&](std::string_view part) { return name.find(part) != std::string::npos; };
    const bool launches = has("Launch") || has("Memcpy") || has("Memset");
    ns_ += count *
           (backend != "cuda" ? hooked_call_ns : cupti_call_ns + (launches ? cupti_launch_ns : 0));
  }

  void add_operations(std::string_view backend, std::uint64_t index, double count) {
    ns_ += count * (backend == "cuda" ? cupti_operation_ns : hooked_operation_ns);
    if (backend == "cuda" || backend == "external" || count == 0) return;
    const auto device = std::ranges::find_if(
        devices_, [&](const Device& one) { return one.backend == backend && one.index == index; });
    const bool known = backend == "opencl" && device != devices_.end();
    if (known && device->name.find("NVIDIA") != std::string::npos) {
      ns_ += count * nvidia_opencl_event_ns;
    } else if (!known || !device->is_cpu.value_or(false)) {
      is_least_ = true;
    }
  }

  void add(const Totals& totals) {
    for (const Totals::Scope& scope : totals.scopes) {
      add_scopes(static_cast<double>(scope.figures.calls));
      for (const auto& [key, row] : scope.own)
        add_operations(totals.names[key.backend], key.device, static_cast<double>(row.calls));
    }
    for (const auto& [key, row] : totals.calls)
      add_calls(totals.names[key.second], totals.names[key.first], static_cast<double>(row.calls));
  }

  OwnCost sum() const {
    return {std::llround(std::min(ns_, static_cast<double>(time_limit))), is_least_};
  }

 private:
  const std::vector<Device>& devices_;
  double ns_ = 0;
  bool is_least_ = false;
};

}  // namespace

OwnCost own_cost_of(const Totals& totals, const std::vector<Device>& devices) {
  OverheadModel overhead(devices);
  overhead.add(totals);
  return overhead.sum();
}

std::optional<OwnCost> own_cost_of(const Timeline& timeline) {
  if (timeline.says("imported")) return std::nullopt;
  OverheadModel overhead(timeline.devices);
  overhead.add(timeline.folded);
  overhead.add_scopes(static_cast<double>(std::ranges::count_if(
      timeline.spans, [](const Span& span) { return span.path != root_path && !span.replayed; })));

  std::map<std::pair<Index, Index>, std::size_t> calls;
  auto last = calls.end();
  for (const HostCall& call : timeline.calls) {
    const std::pair key(call.backend, call.name);
    if (last == calls.end() || last->first != key) last = calls.try_emplace(key).first;
    last->second += call.nested ? 0 : 1;
  }
  for (const auto& [key, count] : calls)
    overhead.add_calls(timeline.names[key.first], timeline.names[key.second],
                       static_cast<double>(count));

  std::vector<std::size_t> operations(timeline.devices.size());
  std::int64_t replays_ns = 0;
  for (const DeviceOperation& one : timeline.operations) {
    ++operations[timeline.queues[one.queue].device];
    if (one.replayed && one.call != no_index)
      replays_ns = std::min(replays_ns + timeline.calls[one.call].length(), time_limit);
  }
  for (std::size_t index = 0; index < operations.size(); ++index) {
    const Device& device = timeline.devices[index];
    overhead.add_operations(device.backend, device.index, static_cast<double>(operations[index]));
  }
  OwnCost cost = overhead.sum();
  cost.ns = std::min(cost.ns + replays_ns, time_limit);
  return cost;
}

}  // namespace gpuprof::analysis
