#pragma once

#include <span>

#include "core/capture/capture.hpp"
#include "diff/run.hpp"

namespace gpuprof::diffing {

/// Reads other tools' traces, which the library cannot.
struct Importer {
  bool (*is_table)(std::string_view path, std::string_view head);
  /// Which of a folder's files make one run.
  std::vector<std::vector<std::string>> (*group)(const std::vector<std::string>& paths);
  core::Captures (*read)(std::span<const std::string> group, File first, std::string head);
};

/// The run in a file, or those in a folder's files, told apart by content. Throws Error.
std::vector<Run> read_runs(const std::string& path, const Importer* importer = nullptr);

Diff compare_files(const std::string& base, const std::string& current, const DiffOptions& options,
                   const Importer* importer);

}  // namespace gpuprof::diffing
