// The exports that only libgpuprof_io.so has. docs/exports.md describes them. All throw Error.
#pragma once

#include "export/model/model.hpp"

namespace gpuprof::exporting {

void write_perfetto(const ExportModel& model, Output& out, Progress& progress);

// If these fail, what was at the path is as it was.
void write_ctf(const ExportModel& model, const std::string& folder, Progress& progress);
void write_sqlite(const ExportModel& model, const std::string& path, Progress& progress);

/// Adds to `notes` what the format cannot hold.
void write_nvvp(const ExportModel& model, Output& out, Progress& progress,
                std::vector<std::string>& notes);

}  // namespace gpuprof::exporting
