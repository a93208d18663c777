// The reader of each trace format.
#pragma once

#include "import/parsing/csv_file.hpp"
#include "import/parsing/json_records.hpp"
#include "import/rocprof/rocprof_process.hpp"

namespace gpuprof::importing {

inline constexpr Tool nvprof{"nvprof's trace",
                             "Run nvprof with --print-api-trace as well as --print-gpu-trace.",
                             "Type gpuprof in place of nvprof, which records them."};
inline constexpr Tool compute_profile{"a COMPUTE_PROFILE log",
                                      "Record the program with gpuprof run.",
                                      "Record the program with gpuprof run."};

inline constexpr const char* from_proton =
    "is from Triton's profiler Proton, which gpuprof does not read: record with `gpuprof run`, or "
    "with PyTorch's profiler";
inline constexpr const char* from_xla =
    "is from XLA's profiler (an xplane, or the trace made from one), which gpuprof does not read: "
    "record the JAX or TensorFlow program with `gpuprof run`, nsys or rocprofv3";

// Each of these three starts at a table's header, and reads to the table's end.
void read_nvprof_table(CsvFile& file, ImportedWindow& window);

/// Without start times, rows are laid end to end from `next_start_ns` on.
void read_compute_profile_table(CsvFile& file, ImportedWindow& window, std::int64_t& next_start_ns);

/// The processes are keyed by the column Guid, which only `rocpd convert` writes.
using RocprofProcesses = std::map<std::string, RocprofProcess, std::less<>>;
void read_rocprof_table(CsvFile& file, TableKind kind, const std::string& name,
                        RocprofProcesses& processes);

/// Reads any tool's SQLite file, and gives one window for each process.
core::Captures read_database(Input& input);

class JsonTraceReader : public JsonVisitor {
 public:
  /// Whether the text so far has shown the file to be in this reader's format.
  virtual bool recognised() const = 0;
  virtual core::Captures finish() = 0;
};

/// The key that identifies gpuprof's own Chrome exports. It comes before the events.
inline constexpr std::string_view export_signature = "gpuprofExport";
inline constexpr std::string_view rocprof_root = "rocprofiler-sdk-tool";

std::unique_ptr<JsonTraceReader> chrome_export_reader(const Input& input);
std::unique_ptr<JsonTraceReader> kineto_reader(const Input& input);
std::unique_ptr<JsonTraceReader> rocprof_json_reader(const Input& input);

}  // namespace gpuprof::importing
