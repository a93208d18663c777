#include "export/ctf/whole_folder.hpp"

#include <gpuprof/error.hpp>

#include <unistd.h>

#include "base/clock.hpp"

namespace gpuprof::exporting {

namespace fs = std::filesystem;

namespace {

/// Resolves links and dots and drops a trailing slash, so that the path can be renamed.
fs::path resolved(const std::string& path) {
  const fs::path full = fs::weakly_canonical(fs::absolute(path));
  return full.has_filename() ? full : full.parent_path();
}

}  // namespace

void write_whole_folder(const std::string& path,
                        const std::function<bool(const fs::path&)>& replaceable,
                        const std::function<void(const fs::path&)>& fill) {
  fs::path made;
  try {
    const fs::path target = resolved(path);
    const bool replaces = exists(target);
    if (replaces && !is_directory(target))
      throw Error(path + " is a file, and this export is a folder");
    if (replaces) {
      for (const fs::directory_entry& entry : fs::directory_iterator(target)) {
        if (!entry.is_regular_file() || !replaceable(entry.path()))
          throw Error(path + " holds " + entry.path().filename().string() +
                      ", which is not from such an export: name a new or an empty folder");
      }
    }
    const std::string hidden =
        ".gpuprof-" + std::to_string(getpid()) + "-" + std::to_string(monotonic_ns());
    made = target.parent_path() / hidden;
    create_directory(made);
    fill(made);
    if (!replaces) return rename(made, target);

    permissions(made, status(target).permissions());
    const fs::path old = target.parent_path() / (hidden + "-old");
    rename(target, old);
    std::error_code failed;
    rename(made, target, failed);
    if (failed) {
      rename(old, target);
      throw fs::filesystem_error("rename", failed);
    }
    remove_all(old, failed);
  } catch (const std::exception& error) {
    std::error_code ignored;
    if (!made.empty()) remove_all(made, ignored);
    const auto* of_files = dynamic_cast<const fs::filesystem_error*>(&error);
    if (of_files == nullptr) throw;
    throw Error("cannot write the folder " + path + ": " + of_files->code().message());
  }
}

}  // namespace gpuprof::exporting
