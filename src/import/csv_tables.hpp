// The readers of single tables. Each starts at the header, and reads to the table's end.
#pragma once

#include "import/parsing/csv_file.hpp"
#include "import/rocprof/rocprof_process.hpp"

namespace gpuprof::importing {

inline constexpr Tool nvprof{"nvprof's trace",
                             "Run nvprof with --print-api-trace as well as --print-gpu-trace.",
                             "Type gpuprof in place of nvprof, which records them."};
inline constexpr Tool compute_profile{"a COMPUTE_PROFILE log",
                                      "Record the program with gpuprof run.",
                                      "Record the program with gpuprof run."};

void read_nvprof_table(CsvFile& file, ImportedWindow& window);

/// Without start times, rows are laid end to end from `next_start_ns` on.
void read_compute_profile_table(CsvFile& file, ImportedWindow& window, std::int64_t& next_start_ns);

void read_rocprof_table(CsvFile& file, TableKind kind, RocprofProcess& process);

}  // namespace gpuprof::importing
