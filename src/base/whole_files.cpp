#include "base/whole_files.hpp"

#include <gpuprof/error.hpp>

#include <unistd.h>

#include <filesystem>
#include <mutex>
#include <set>

#include "base/clock.hpp"
#include "base/threads.hpp"

namespace gpuprof::inline base {
namespace {

struct UnfinishedPaths {
  std::mutex mutex;
  std::set<std::string> paths;
};
UnfinishedPaths* unfinished_paths = nullptr;  // unless signals are watched

/// While this is held, no watched signal removes anything or ends the process.
std::unique_lock<std::mutex> hold_signals() {
  return unfinished_paths != nullptr ? std::unique_lock(unfinished_paths->mutex)
                                     : std::unique_lock<std::mutex>();
}

/// Lists a hidden file or folder for its lifetime, from the moment that `create` has made it.
class Unfinished {
 public:
  explicit Unfinished(const std::function<std::string()>& create) {
    const auto held = hold_signals();
    path_ = create();
    if (unfinished_paths != nullptr) unfinished_paths->paths.insert(path_);
  }
  Unfinished(const Unfinished&) = delete;
  Unfinished& operator=(const Unfinished&) = delete;
  ~Unfinished() {
    const auto held = hold_signals();
    if (unfinished_paths != nullptr) unfinished_paths->paths.erase(path_);
  }

 private:
  std::string path_;
};

}  // namespace

void remove_unfinished_files_on_signals() {
  sigset_t watched;
  sigemptyset(&watched);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
      sigaddset(&watched, signal);
  }
  unfinished_paths = new UnfinishedPaths;
  start_thread("signals", [watched] {
    int signal = 0;
    sigwait(&watched, &signal);
    unfinished_paths->mutex.lock();  // for good, so that the writer reports nothing meanwhile
    std::error_code ignored;
    for (const std::string& path : unfinished_paths->paths) {
      // The writer runs on. Renaming a folder first keeps it from adding files during the removal.
      const std::string removed = path + "-removed";
      std::filesystem::rename(path, removed, ignored);
      std::filesystem::remove_all(removed, ignored);
    }
    pthread_sigmask(SIG_UNBLOCK, &watched, nullptr);
    raise(signal);
  });
  pthread_sigmask(SIG_BLOCK, &watched, nullptr);
}

void write_whole_file(const std::string& path, const std::function<void(File&)>& write,
                      NeedsPath needs_path) {
  if (is_special_file(path)) {
    File device = File::open_to_write(path);
    write(device);
    return;
  }
  auto created = needs_path == NeedsPath::no ? File::create_unnamed_beside(path) : std::nullopt;
  const Unfinished unfinished([&] {
    if (!created) created.emplace(File::create_beside(path));
    return created->path();
  });
  File& file = created.value();
  const SignalsBlocked blocked{SIGXFSZ};  // for a writer that does not go through File
  try {
    write(file);
    file.replace(follow_links(path));
  } catch (...) {
    discard_signal(SIGXFSZ);
    unlink(file.path().c_str());
    throw;
  }
}

void write_whole_folder(const std::string& path,
                        const std::function<bool(const std::string&)>& replaceable,
                        const std::function<void(const std::string&)>& fill) {
  namespace fs = std::filesystem;
  fs::path made;
  try {
    // A rename needs the path without links, dots or a trailing slash.
    fs::path target = fs::weakly_canonical(fs::absolute(path));
    if (!target.has_filename()) target = target.parent_path();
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
    const Unfinished unfinished([&] {
      create_directory(made);
      return made.string();
    });
    fill(made);
    if (!replaces) return rename(made, target);

    const auto held = hold_signals();  // so that no signal ends us while neither has the name
    permissions(made, status(target).permissions());
    for (const fs::directory_entry& entry : fs::directory_iterator(target)) {
      if (const fs::path same = made / entry.path().filename(); exists(same))
        permissions(same, entry.status().permissions());
    }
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

}  // namespace gpuprof::inline base
