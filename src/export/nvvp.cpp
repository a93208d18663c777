// The COMPUTE_PROFILE log that NVIDIA's Visual Profiler imports. It takes only CUDA's headers.
#include <gpuprof/error.hpp>

#include <array>
#include <charconv>

#include "export/model/tracks.hpp"
#include "export/writers.hpp"
#include "import/compute_profile/log_methods.hpp"
#include "report/render/table.hpp"

namespace gpuprof::exporting {
namespace {

std::string stamp(std::int64_t time) {
  std::array<char, 20> digits{};
  return {digits.data(),
          std::to_chars(digits.begin(), digits.end(), importing::exported_origin + time, 16).ptr};
}

std::string microseconds_text(std::int64_t ns) {
  return std::to_string(ns / 1000) + '.' + std::to_string(1000 + ns % 1000).substr(1);
}

std::string cell(core::MaybeCount count) {
  return count ? ',' + std::to_string(*count) : ",";
}

std::string cells(const std::optional<Dim3>& size) {
  return size ? cell(size->x) + cell(size->y) + cell(size->z) : ",,,";
}

/// The operations of one context, which go under one header.
struct ContextLog {
  Index device;
  std::uint64_t context;
  std::vector<Index> operations;
};

std::vector<ContextLog> context_logs(const Timeline& timeline, std::uint64_t& untimed) {
  std::vector<ContextLog> logs;
  std::map<std::pair<Index, std::uint64_t>, std::size_t> positions;
  for (Index index = 0; index < timeline.operations.size(); ++index) {
    const analysis::DeviceOperation& operation = timeline.operations[index];
    untimed += operation.kept() ? 0 : 1;
    if (!operation.kept()) continue;
    const analysis::Queue& queue = timeline.queues[operation.queue];
    const auto [entry, added] = positions.try_emplace({queue.device, queue.context}, logs.size());
    if (added) logs.push_back({queue.device, queue.context, {}});
    logs[entry->second].operations.push_back(index);
  }
  return logs;
}

void write_header(const ExportModel& model, const Process& process, const Device& device,
                  std::uint64_t context, Output& out) {
  out << "# CUDA_PROFILE_LOG_VERSION 2.0\n# CUDA_DEVICE " << std::to_string(device.index) << " "
      << importing::escaped_for_log(device.name.empty() ? "unknown" : device.name)
      << "\n# CUDA_CONTEXT " << std::to_string(context)
      << "\n# CUDA_PROFILE_CSV 1\n# TIMESTAMPFACTOR " << stamp(0) << "\n# GPUPROF_BACKEND "
      << importing::escaped_for_log(device.backend) << "\n# GPUPROF_PROCESS "
      << std::to_string(&process - model.processes.data()) << "\n# GPUPROF_START "
      << std::to_string(process.windows.front().start)
      << "\ngpustarttimestamp,gpuendtimestamp,method,gputime,cputime,gridsizeX,gridsizeY,gridsizeZ,"
         "threadblocksizeX,threadblocksizeY,threadblocksizeZ,dynsmemperblock,stasmemperblock,"
         "regperthread,"
         "streamid,memtransfersize\n";
}

void write_rows(const Timeline& timeline, const std::vector<Index>& operations, Output& out,
                Progress& progress) {
  for (const Index index : operations) {
    const analysis::DeviceOperation& operation = timeline.operations[index];
    const core::LaunchConfigDef& config = timeline.configs[operation.config].def;
    const bool has_launch = operation.call != no_index && timeline.calls[operation.call].kept();
    out << stamp(operation.start) << "," << stamp(operation.end) << ","
        << importing::exported_method(config.kind, timeline.name_of(operation, false)) << ","
        << microseconds_text(operation.length()) << ","
        << (has_launch ? microseconds_text(timeline.calls[operation.call].length()) : "")
        << cells(config.grid) << cells(config.block) << cell(config.dynamic_shared_bytes)
        << cell(config.static_shared_bytes ? config.static_shared_bytes : config.local_memory_bytes)
        << cell(config.registers) << cell(timeline.queues[operation.queue].stream)
        << cell(operation.bytes) << "\n";
    progress.count_event();
  }
}

}  // namespace

void write_nvvp(const ExportModel& model, Output& out, Progress& progress, Notes& notes) {
  using Context =
      std::tuple<const Process*, std::string, std::uint64_t>;  // with its device's title
  std::set<Context> logs;
  Context latest;
  std::set<std::pair<std::uint64_t, std::uint64_t>> numbers;
  std::uint64_t untimed = 0;
  std::uint64_t rows = 0;
  for (const Process& process : model.processes)
    rows += process.timeline.totals.scopes[analysis::Totals::whole].figures.operations;
  progress.begin_writing(rows);
  for (const Process& process : model.processes) {
    model.for_each_part(process, [&](const Process& part) {
      for (const ContextLog& log : context_logs(part.timeline, untimed)) {
        const Device& device = part.timeline.devices[log.device];
        const Context context{&process, title_of(device), log.context};
        logs.insert(context);
        numbers.emplace(device.index, log.context);
        if (std::exchange(latest, context) != context)
          write_header(model, process, device, log.context, out);
        write_rows(part.timeline, log.operations, out, progress);
      }
    });
  }
  if (logs.empty())
    throw Error("the profile has no timed device work, and this format holds nothing else");

  if (untimed != 0)
    notes.push_back(report::counted(untimed, "operation has", "operations have") +
                    " no times, and no row.");
  if (numbers.size() < logs.size()) {
    notes.emplace_back(
        "Several processes or backends use one number for a device and its context, so the Visual "
        "Profiler cannot tell them apart. Export each alone.");
  }
}

}  // namespace gpuprof::exporting
