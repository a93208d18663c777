// The file from `nvprof -o`, which is usually named .nvvp or .nvprof. It holds one process.
#include <algorithm>

#include "import/sqlite/cupti_call_names.hpp"
#include "import/sqlite/cupti_rows.hpp"
#include "import/sqlite/sqlite_readers.hpp"

namespace gpuprof::importing {
namespace {

constexpr Tool nvprof_database{"nvprof's database", "Run nvprof with --profile-api-trace all.",
                               "Type gpuprof in place of nvprof, which records them."};

class NvprofDatabaseReader {
 public:
  NvprofDatabaseReader(const Input& input, const Database& database)
      : input_(input), database_(database), window_(input.name(), nvprof_database) {}

  core::Captures read() {
    database_.for_each_row("StringTable", [&](const Row& row) {
      strings_[row.number("_id_")] = row.text("value").value_or("");
    });
    for (const char* kind : {"CONCURRENT_KERNEL", "KERNEL"})
      each(kind, [&](const Row& row) {
        add(row, strings_[row.number("name")], cupti_kernel_config(row));
      });
    for (const char* kind : {"MEMCPY", "MEMCPY2"})
      each(kind, [&](const Row& row) { add(row, {}, cupti_copy_config(row, pageable)); });
    each("MEMSET", [&](const Row& row) {
      add(row, {},
          {.kind = ActivityKind::fill,
           .destination_memory = cupti_memory_kind(row.count("memoryKind"), pageable)});
    });
    each("UNIFIED_MEMORY_COUNTER", [&](const Row& row) { take_migration(row); });
    each("RUNTIME", [&](const Row& row) { take_call(row, false); });
    each("DRIVER", [&](const Row& row) { take_call(row, true); });
    each("CUDA_EVENT", [&](const Row& row) { window_.add_signal(cupti_signal(row)); });
    each("SYNCHRONIZATION",
         [&](const Row& row) { window_.add_wait(cupti_wait(row, "type", "cudaEventId")); });
    each("MARKER", [&](const Row& row) { take_marker(row); });
    each("DEVICE", [&](const Row& row) { take_device(row); });
    for (const char* kind : {"METRIC", "EVENT"})
      each(kind, [&](const Row&) { window_.leave_out("values of metrics and events"); });
    add_ranges();
    if (window_.empty())
      input_.refuse("is nvprof's database, but has no kernels, copies, calls or NVTX ranges");
    return {std::move(window_).finish()};
  }

 private:
  using Row = Database::Row;
  static constexpr std::uint64_t pageable = 1;

  struct Range {
    std::uint64_t name = 0;
    ThreadId thread{};
    bool is_pushed = false;
    std::optional<std::int64_t> start;
    std::optional<std::int64_t> end;
  };

  void each(const char* kind, const std::function<void(const Row&)>& take) const {
    database_.for_each_row(std::string("CUPTI_ACTIVITY_KIND_") + kind, take);
  }

  /// The tables have a thread's 32 bits with a sign, and the markers have them without.
  ThreadId thread_of(std::uint64_t id) { return window_.thread(std::to_string(id & 0xffff'ffff)); }

  void add(const Row& row, std::string_view name, const core::LaunchConfigDef& config) {
    const std::uint64_t runtime_call = row.number("runtimeCorrelationId");
    window_.add_operation({name, config, Times{row.time("start"), row.time("end")},
                           row.number("deviceId"), row.number("contextId"), row.number("streamId"),
                           runtime_call != 0 ? runtime_call : row.number("correlationId"),
                           row.count("bytes")});
  }

  void take_migration(const Row& row) {
    constexpr std::array<std::uint64_t, 3> kinds{1, 2, 8};  // in the order of migration_names
    const auto kind = static_cast<std::size_t>(std::ranges::find(kinds, row.number("counterKind")) -
                                               kinds.begin());
    if (kind == kinds.size())
      return window_.leave_out("page faults and other unified memory events");
    window_.add_operation({.name = migration_names[kind],
                           .config = {.kind = ActivityKind::migrate},
                           .times = Times{row.time("start"), row.time("end")},
                           .device = row.number(kind == 0 ? "dstId" : "srcId"),
                           .stream = row.number("streamId"),
                           .bytes = row.count("value")});
  }

  void take_call(const Row& row, bool is_driver) {
    window_.process.process = row.number("processId");
    window_.add_call(cupti_call_name(is_driver, row.number("cbid")), row.number("correlationId"),
                     thread_of(static_cast<std::uint64_t>(row.integer("threadId").value_or(0))),
                     Times{row.time("start"), row.time("end")}, row.integer("returnValue"));
  }

  /// A range is two rows with one id, which may come in either order.
  void take_marker(const Row& row) {
    constexpr std::uint64_t start_flag = 2;
    constexpr std::uint64_t end_flag = 4;
    constexpr std::uint64_t thread_object = 2;
    const std::uint64_t flags = row.number("flags");
    if ((flags & (start_flag | end_flag)) == 0) return window_.leave_out("NVTX marks");
    Range& range = ranges_[row.number("id")];
    if ((flags & end_flag) != 0) {
      range.end = row.time("timestamp");
      return;
    }
    // The object is a process id and a thread id.
    range = {row.number("name"),
             thread_of(little_endian(row.text("objectId").value_or(""), 4, 4).value_or(0)),
             row.number("objectKind") == thread_object, row.time("timestamp"), range.end};
  }

  void add_ranges() {
    for (const auto& [id, range] : ranges_) {
      if (!range.start) {
        window_.leave_out("ends of ranges that never began");
      } else if (range.is_pushed && range.end) {
        window_.add_scope(strings_[range.name], range.thread, {*range.start, *range.end});
      } else {
        window_.add_range(strings_[range.name], range.thread, *range.start, range.end);
      }
    }
  }

  void take_device(const Row& row) {
    Device device{.index = row.number("id"),
                  .name = strings_[row.number("name")],
                  .compute_units = row.count("numMultiprocessors"),
                  .memory_bytes = row.count("globalMemorySize"),
                  .is_cpu = false};
    const std::uint64_t warp = row.number("numThreadsPerWarp");
    device.unit_limits = {warp, warp * row.number("maxWarpsPerMultiprocessor"),
                          row.number("maxBlocksPerMultiprocessor"),
                          row.number("maxRegistersPerMultiprocessor"),
                          row.number("maxSharedMemoryPerMultiprocessor")};
    window_.add_device(device);
  }

  const Input& input_;
  const Database& database_;
  ImportedWindow window_;
  std::unordered_map<std::uint64_t, std::string> strings_;
  std::map<std::uint64_t, Range> ranges_;
};

}  // namespace

core::Captures read_nvprof_database(const Input& input, const Database& database) {
  return NvprofDatabaseReader(input, database).read();
}

}  // namespace gpuprof::importing
