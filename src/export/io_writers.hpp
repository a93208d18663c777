// The exports that only the command has. docs/exports.md describes them. All throw Error.
#pragma once

#include "export/model.hpp"

namespace gpuprof::formats {

void write_perfetto(const exports::Scene& scene, exports::Output& out, exports::Progress& progress);

// If these fail, what was at the path is as it was.
void write_ctf(const exports::Scene& scene, const std::string& folder, exports::Progress& progress);
void write_sqlite(const exports::Scene& scene, const std::string& path,
                  exports::Progress& progress);

/// Returns what the user should know of it.
std::vector<std::string> write_nvvp(const exports::Scene& scene, exports::Output& out,
                                    exports::Progress& progress);

}  // namespace gpuprof::formats
