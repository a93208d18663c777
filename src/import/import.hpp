// Other tools' traces as captures. docs/importing.md lists the formats and the limits.
#pragma once

#include <span>

#include "core/capture/capture.hpp"

namespace gpuprof::importing {

/// rocprofv3 writes several CSV files for a process, which differ in the end of their names. Those
/// make one group, and every other file its own.
std::vector<std::vector<std::string>> group_files(const std::vector<std::string>& paths);

/// Whether a file's name or first bytes show a table or a database that belongs to a trace.
bool is_table_of_a_trace(std::string_view path, std::string_view head);

/// Reads a group whose first file is open, with `head` already read from it. The content decides
/// the format. Throws Error with the file, the place and the cause.
core::Captures import_files(std::span<const std::string> group, File first, std::string head);

}  // namespace gpuprof::importing
