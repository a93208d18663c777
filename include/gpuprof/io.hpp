// Other tools' traces in, and every export format out. Link gpuprof::io, or -lgpuprof_io -lgpuprof.
// docs/importing.md and docs/exports.md describe the formats. Every call throws Error if it fails.
#pragma once

#include <gpuprof/diff.hpp>
#include <gpuprof/profile.hpp>

#include <initializer_list>
#include <iosfwd>
#include <string>
#include <vector>

namespace gpuprof::io {

/// Reads captures and other tools' traces, which may be gzipped, and adds them up. The content
/// decides the format. A path may be a pipe, and "-" is standard input. The CSV files that
/// rocprofv3 wrote for one process become one window.
GPUPROF_API Profile load(const std::vector<std::string>& paths);
inline Profile load(std::initializer_list<std::string> paths) {
  return load(std::vector<std::string>(paths));
}
inline Profile load(const std::string& path) {
  return load(std::vector<std::string>{path});
}

/// Like load, but reduces each capture to totals while reading it, as Profile::load_totals does.
/// Other tools' traces have to be read whole, so they keep their events.
GPUPROF_API Profile load_totals(const std::vector<std::string>& paths);
inline Profile load_totals(std::initializer_list<std::string> paths) {
  return load_totals(std::vector<std::string>(paths));
}
inline Profile load_totals(const std::string& path) {
  return load_totals(std::vector<std::string>{path});
}

/// The same profile with the functions, files and lines of its native stacks stored in it, so that
/// it can be saved and read where the program's files are absent.
GPUPROF_API Profile with_symbols(const Profile& profile);

/// Writes the profile in any format, and returns notes for the user on what the export lacks, such
/// as dropped events. If it fails, an existing file or folder is as it was.
GPUPROF_API std::vector<std::string> export_to(const Profile& profile, const std::string& path,
                                               ExportFormat format,
                                               const ExportOptions& options = {});
/// Only for formats whose ExportFormatInfo::target is `stream`.
GPUPROF_API std::vector<std::string> export_to(const Profile& profile, std::ostream& out,
                                               ExportFormat format,
                                               const ExportOptions& options = {});

/// Like gpuprof::diff_files, but either side may also be another tool's trace, a folder of them, or
/// "-". Call it by its full name, since the arguments also lead to gpuprof::diff_files.
GPUPROF_API Diff diff_files(const std::string& base, const std::string& current,
                            const DiffOptions& options = {});

}  // namespace gpuprof::io
