// Writing a file or a folder so that it is whole or absent. Failures throw gpuprof::Error.
#pragma once

#include "base/file.hpp"

namespace gpuprof::inline base {

/// Whether the writer opens the file again by its path, as SQLite does.
enum class NeedsPath : bool { no, yes };

/// Replaces a regular file only once the new one is whole.
void write_whole_file(const std::string& path, const std::function<void(File&)>& write,
                      NeedsPath needs_path = NeedsPath::no);

/// Fills a new folder, and moves it to `path` once it is whole. An existing folder is replaced only
/// if all of its files are `replaceable`.
void write_whole_folder(const std::string& path,
                        const std::function<bool(const std::string&)>& replaceable,
                        const std::function<void(const std::string&)>& fill);

/// From now on SIGINT, SIGTERM and SIGHUP first remove what those two have not finished. This is
/// for the command: the library leaves a program's signals alone. Call it before starting any
/// thread.
void remove_unfinished_files_on_signals();

}  // namespace gpuprof::inline base
