#pragma once

#include <filesystem>
#include <functional>

namespace gpuprof::exporting {

/// Fills a new folder, and puts it at `path` once it is whole. A folder that is there is replaced
/// only if all of its files are `replaceable`. Throws Error.
void write_whole_folder(const std::string& path,
                        const std::function<bool(const std::filesystem::path&)>& replaceable,
                        const std::function<void(const std::filesystem::path&)>& fill);

}  // namespace gpuprof::exporting
