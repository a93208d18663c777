#include "import/rocprof/rocprof_process.hpp"

#include "core/device/kernel_names.hpp"

namespace gpuprof::importing {
namespace {

constexpr Tool rocprof{
    "a rocprofv3 trace",
    "Run rocprofv3 with --runtime-trace, and pass its database, its JSON or all of the process's "
    "CSV files.",
    "Run rocprofv3 with --runtime-trace, and pass its database or its JSON, which have the most."};

}  // namespace

std::string_view rocprof_kernel_name(std::string_view mangled,
                                     std::optional<std::string_view> demangled) {
  if (mangled.ends_with(".kd")) mangled.remove_suffix(3);
  // The C++ library cannot demangle some of clang's names.
  const bool is_unusable =
      mangled.empty() || mangled.size() > 1024 ||
      (mangled.starts_with("_Z") && core::demangle(std::string(mangled)) == mangled);
  return is_unusable ? demangled.value_or(mangled) : mangled;
}

RocprofProcess::RocprofProcess(const std::string& file) : window_(file, rocprof) {
  window_.backend = "rocm";
}

void RocprofProcess::add(const RocprofAgent& agent) {
  Device device{{}, agent.index, agent.name, {}, agent.compute_units, {}, false};
  // CDNA 2 and later have 512 vector registers for each lane of four SIMDs.
  const bool has_unified_registers = agent.target_version >= 90010 &&
                                     agent.target_version < 100000 && agent.target_version != 90012;
  device.unit_limits = {agent.wave_size, agent.wave_size * agent.waves_per_unit, 0,
                        has_unified_registers ? agent.wave_size * 512 * 4 : 0, agent.lds_kib << 10};
  window_.add_device(device);
}

void RocprofProcess::add(std::string_view name, RocprofDispatch dispatch) {
  // Older counter tables have no times, so their dispatches are matched by id alone.
  const std::int64_t start = dispatch.times.value_or(Times{}).start;
  auto entry = dispatch.times ? positions_.find({dispatch.id, start})
                              : positions_.lower_bound({dispatch.id, 0});
  if (entry == positions_.end()) entry = positions_.find({dispatch.id, 0});
  if (entry == positions_.end() || entry->first.first != dispatch.id ||
      (dispatch.traced && dispatches_[entry->second].second.traced)) {
    positions_.try_emplace({dispatch.id, start}, dispatches_.size());
    dispatches_.emplace_back(names_.intern(name), std::move(dispatch));
    return;
  }
  RocprofDispatch& known = dispatches_[entry->second].second;
  if (dispatch.traced) std::swap(known, dispatch);
  for (const auto& [counter, value] : dispatch.counters) known.counters[counter] += value;
}

void RocprofProcess::add(const RocprofCopy& copy) {
  const std::uint64_t device = copy.kind == ActivityKind::copy_htod ? copy.to : copy.from;
  ImportedOperation operation{{},     {.kind = copy.kind}, copy.times,       device,
                              device, copy.stream,         copy.correlation, copy.bytes};
  if (copy.kind == ActivityKind::copy_dtod && copy.from != copy.to)
    operation.config = {
        .kind = ActivityKind::copy_ptop, .source_device = copy.from, .destination_device = copy.to};
  window_.add_operation(operation);
}

void RocprofProcess::add_call(std::string_view domain, std::string_view name,
                              std::uint64_t correlation, std::string_view thread, Times times) {
  if (domain.starts_with("KFD")) return window_.leave_out("events of the kernel driver");
  if (!domain.starts_with("MARKER"))
    return window_.add_call(name, correlation, window_.thread(thread), times);
  if (!domain.starts_with("MARKER_CORE") || times.start == times.end || name == "roctxGetThreadId")
    return window_.leave_out("roctx marks and controls");
  window_.add_scope(name, window_.thread(thread), times);
}

std::shared_ptr<const core::Capture> RocprofProcess::finish() {
  positions_.clear();
  for (; !dispatches_.empty(); dispatches_.pop_front()) {
    auto& [name, one] = dispatches_.front();
    core::LaunchConfigDef config{.kind = ActivityKind::kernel,
                                 .grid = blocks_for(one.items, one.group),
                                 .block = one.group,
                                 .registers = one.registers,
                                 .static_shared_bytes = one.lds_bytes};
    window_.add_operation({names_[name], config, one.times, one.agent, one.agent,
                           one.stream.value_or(one.queue), one.correlation, std::nullopt,
                           std::move(one.counters)});
  }
  return std::move(window_).finish();
}

}  // namespace gpuprof::importing
