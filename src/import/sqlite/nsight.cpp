// The file from `nsys export --type sqlite`.
#include "core/device/kernel_names.hpp"
#include "core/device/vendor_facts.hpp"
#include "import/sqlite/cupti_rows.hpp"
#include "import/sqlite/nccl_ranges.hpp"
#include "import/sqlite/sqlite_readers.hpp"

namespace gpuprof::importing {
namespace {

using Row = Database::Row;

constexpr Tool nsight{
    "an Nsight Systems export", "Run nsys with --trace=cuda,nvtx.",
    "For scopes, run nsys with --trace=cuda,nvtx, and for events with --cuda-event-trace=true."};

constexpr std::uint64_t id_mask = 0xff'ffff;  // a global id has 24 bits each for thread and process

// The numbers of the export's ENUM_ tables.
constexpr std::uint64_t first_migration_kind = 11;
constexpr std::uint64_t first_memory_kind = 0;
constexpr std::uint64_t nvtx_mark = 34;
constexpr std::uint64_t nvtx_thread_name = 39;
constexpr std::uint64_t nvtx_push_pop = 59;
constexpr std::uint64_t nvtx_start_end = 60;

/// PyTorch's emit_nvtx numbers each range, which would give every call a row of its own.
std::string without_serials(std::string_view text) {
  std::string name(text);
  for (const std::string_view key : {", seq = ", ", stashed seq = ", ", op_id = "}) {
    const std::size_t at = name.find(key);
    if (at == std::string::npos) continue;
    const std::size_t end =
        std::min(name.find_first_not_of("0123456789", at + key.size()), name.size());
    if (end > at + key.size()) name.erase(at, end - at);
  }
  return name;
}

class NsightReader {
 public:
  NsightReader(const Input& input, const Database& database) : input_(input), database_(database) {}

  core::Captures read() {
    each("StringIds", &NsightReader::take_string);
    each("CUPTI_ACTIVITY_KIND_KERNEL", &NsightReader::take_kernel);
    each("CUPTI_ACTIVITY_KIND_MEMCPY", &NsightReader::take_copy);
    each("CUPTI_ACTIVITY_KIND_MEMSET", &NsightReader::take_fill);
    each("CUPTI_ACTIVITY_KIND_GRAPH_TRACE", &NsightReader::take_graph);
    each("CUPTI_ACTIVITY_KIND_RUNTIME", &NsightReader::take_call);
    each("CUPTI_ACTIVITY_KIND_CUDA_EVENT", &NsightReader::take_signal);
    each("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", &NsightReader::take_wait);
    each("NVTX_EVENTS", &NsightReader::take_range);
    std::erase_if(windows_, [](const auto& entry) { return entry.second.empty(); });
    if (windows_.empty())
      input_.refuse(
          "is an Nsight Systems export without CUDA work or NVTX ranges: run nsys with "
          "--trace=cuda,nvtx");
    each("ThreadNames", &NsightReader::take_thread_name);
    each("PROCESSES", &NsightReader::take_process);
    each("DIAGNOSTIC_EVENT", &NsightReader::take_diagnostic);
    each("TARGET_INFO_GPU", &NsightReader::take_gpu);
    each("TARGET_INFO_CUDA_DEVICE", &NsightReader::take_device_number);
    each("TARGET_INFO_SESSION_START_TIME", &NsightReader::take_start_time);
    each("TARGET_INFO_SYSTEM_ENV", &NsightReader::take_host);

    core::Captures captures;
    for (auto& [key, window] : windows_) {
      window.process.process = key & id_mask;
      window.process.host = hosts_.size() == 1 ? *hosts_.begin() : "";
      window.base_ns = start_ns_;
      nccl_[key].finish(window);
      captures.push_back(std::move(window).finish());
    }
    return captures;
  }

 private:
  void each(const std::string& table, void (NsightReader::*take)(const Row&)) {
    database_.for_each_row(table, [&](const Row& row) { (this->*take)(row); });
  }

  static std::uint64_t process_of(const Row& row) {
    return static_cast<std::uint64_t>(
               row.integer("globalPid").value_or(row.integer("globalTid").value_or(0))) >>
           24;
  }

  /// Each process gets its own window, since correlation ids are unique only within a process.
  ImportedWindow& window_of(const Row& row) {
    if (windows_.size() > max_processes)
      input_.refuse("has over 4096 processes, which is the limit");
    return windows_.try_emplace(process_of(row), input_.name(), nsight).first->second;
  }

  ImportedWindow* known_window_of(const Row& row) {
    const auto found = windows_.find(process_of(row));
    return found != windows_.end() ? &found->second : nullptr;
  }

  static ThreadId thread_of(const Row& row, ImportedWindow& window) {
    return window.thread(
        std::to_string(static_cast<std::uint64_t>(row.integer("globalTid").value_or(0)) & id_mask));
  }

  std::string_view string_in(const Row& row, std::string_view column) const {
    const core::MaybeCount id = row.count(column);
    const auto found = id ? strings_.find(*id) : strings_.end();
    return found != strings_.end() ? found->second : std::string_view();
  }

  void take_string(const Row& row) { strings_[row.number("id")] = row.text("value").value_or(""); }

  void add(const Row& row, std::string_view name, const core::LaunchConfigDef& config) {
    window_of(row).add_operation({name, config, Times{row.time("start"), row.time("end")},
                                  row.number("deviceId"), row.number("contextId"),
                                  row.number("streamId"), row.number("correlationId"),
                                  row.count("bytes")});
  }

  void take_kernel(const Row& row) {
    // The mangled name, as the CUDA backend has it, unless it is too long to demangle.
    std::string_view name = string_in(row, "mangledName");
    for (const char* column : {"demangledName", "shortName"}) {
      if ((name.empty() || name.size() > 1024) && !string_in(row, column).empty()) {
        name = string_in(row, column);
        break;
      }
    }
    if (core::is_communication_kernel(name))
      nccl_[process_of(row)].add_kernel(row.number("correlationId"), row.number("deviceId"));
    add(row, name, cupti_kernel_config(row));
  }

  void take_copy(const Row& row) {
    // Migrations are numbered after CUPTI's own kinds of copy.
    const std::uint64_t migration = row.number("copyKind") - first_migration_kind;
    const bool migrates = migration < migration_names.size();
    core::LaunchConfigDef config = cupti_copy_config(row, first_memory_kind);
    if (migrates) config.kind = ActivityKind::migrate;
    add(row, migrates ? migration_names[migration] : "", config);
  }

  void take_fill(const Row& row) {
    add(row, {},
        {.kind = ActivityKind::fill,
         .destination_memory = cupti_memory_kind(row.count("memKind"), first_memory_kind)});
  }

  void take_graph(const Row& row) {
    add(row, "[CUDA graph]", {});
    if (std::exchange(saw_graph_, true)) return;
    window_of(row).add_diagnostic("whole_graphs", Severity::info,
                                  "Each launch of a graph is one operation, without its kernels.",
                                  "Run nsys with --cuda-graph-trace=node.");
  }

  void take_call(const Row& row) {
    ImportedWindow& window = window_of(row);
    const std::string_view name = core::without_suffixes(string_in(row, "nameId"));
    window.add_call(name.empty() ? "(unknown)" : name, row.number("correlationId"),
                    thread_of(row, window), Times{row.time("start"), row.time("end")},
                    row.integer("returnValue"));
    if (const auto nccl = nccl_.find(process_of(row)); nccl != nccl_.end())
      nccl->second.add_call(row.number("correlationId"), thread_of(row, window), row.time("start"));
  }

  void take_signal(const Row& row) { window_of(row).add_signal(cupti_signal(row)); }

  void take_wait(const Row& row) {
    window_of(row).add_wait(cupti_wait(row, "syncType", "eventId"));
  }

  void take_range(const Row& row) {
    const std::uint64_t type = row.count("eventType").value_or(nvtx_push_pop);
    ImportedWindow& window = window_of(row);
    const std::string_view text = row.text("text").value_or(string_in(row, "textId"));
    if (type == nvtx_thread_name) window.name_thread(thread_of(row, window), text);
    if (type == nvtx_mark) window.leave_out("NVTX marks");
    if (type != nvtx_push_pop && type != nvtx_start_end) return;
    const std::string name = without_serials(text);
    if (name.size() != text.size() && !std::exchange(saw_serials_, true)) {
      window.add_diagnostic(
          "names_merged", Severity::info,
          "PyTorch's seq and op_id numbers were taken off the ranges' names, so that calls "
          "of one operator add up.",
          "None is needed.");
    }
    const std::optional<std::int64_t> end = row.integer("end");
    if (type == nvtx_start_end || !end)
      return window.add_range(name, thread_of(row, window), row.time("start"), end);
    window.add_scope(name, thread_of(row, window), {row.time("start"), *end});
    if (name.starts_with("nccl")) {
      nccl_[process_of(row)].add_range(name, thread_of(row, window), {row.time("start"), *end},
                                       row.text("binaryData").value_or(""), schemas_);
    }
  }

  void take_start_time(const Row& row) { start_ns_ = row.integer("utcEpochNs").value_or(0); }

  void take_host(const Row& row) {
    if (row.text("name") == "Hostname") hosts_.emplace(row.text("value").value_or(""));
  }

  void take_thread_name(const Row& row) {
    ImportedWindow* window = known_window_of(row);
    if (window != nullptr)
      window->name_thread(thread_of(row, *window), string_in(row, "nameId"), false);
  }

  void take_process(const Row& row) {
    if (ImportedWindow* window = known_window_of(row))
      window->process.program = row.text("name").value_or("");
  }

  void take_diagnostic(const Row& row) {
    const std::string_view text = row.text("text").value_or("");
    const bool reports_loss =
        text.starts_with("Not all CUDA events") || text.starts_with("Not all NVTX events");
    if (ImportedWindow* window = reports_loss ? known_window_of(row) : nullptr)
      window->add_diagnostic("source_said", Severity::info,
                             "The profiler reported: " + std::string(text),
                             "See that profiler's manual.");
  }

  void take_gpu(const Row& row) {
    Device& device =
        gpus_[row.number("id")] = {.index = row.count("cuDevice").value_or(row.number("id")),
                                   .name = std::string(row.text("name").value_or("")),
                                   .compute_units = row.count("smCount"),
                                   .memory_bytes = row.count("totalMemory"),
                                   .is_cpu = false};
    device.unit_limits = {
        row.number("threadsPerWarp"), row.number("threadsPerWarp") * row.number("maxWarpsPerSm"),
        row.number("maxBlocksPerSm"), row.number("maxRegistersPerSm"),
        row.number("maxShmemPerSm"),  row.number("computeMajor") >= 8 ? 1024U : 0U};
    for (auto& entry : windows_) entry.second.add_device(device);
  }

  /// CUDA_VISIBLE_DEVICES gives each process its own numbers.
  void take_device_number(const Row& row) {
    const auto gpu = gpus_.find(row.number("gpuId"));
    if (gpu == gpus_.end()) return;
    Device device = gpu->second;
    device.index = row.number("cudaId");
    for (auto& [key, window] : windows_) {
      if (row.count("pid") == (key & id_mask)) window.add_device(device);
    }
  }

  const Input& input_;
  const Database& database_;
  PayloadSchemas schemas_{database_};
  std::map<std::uint64_t, NcclRanges> nccl_;  // by process
  std::set<std::string> hosts_;
  std::int64_t start_ns_ = 0;  // the time of day from which the export counts
  std::unordered_map<std::uint64_t, std::string> strings_;
  std::map<std::uint64_t, ImportedWindow> windows_;
  std::map<std::uint64_t, Device> gpus_;
  bool saw_graph_ = false;
  bool saw_serials_ = false;
};

}  // namespace

core::Captures read_nsight(const Input& input, const Database& database) {
  return NsightReader(input, database).read();
}

}  // namespace gpuprof::importing
