#include "core/inject/run/output.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "core/capture/capture_layout.hpp"
#include "core/record/session/file_names.hpp"

namespace gpuprof::run {
namespace {

using namespace core;

std::string placeholder_mark(const RunIdentity& run) {
  return encoded(RunMark{"kept for " + run.id, run.folder.empty()});
}

bool starts_with_mark(File& file, const std::string& mark) {
  std::string head;
  file.read_at(0, head, std::min<std::uint64_t>(file.size().value_or(0), 256));
  return head.find(mark) != std::string::npos;
}

/// False if another process keeps the lock, as one does while it streams to the file.
bool lock_soon(File& file) {
  for (int tries = 0; tries < 250; ++tries) {
    if (file.try_lock()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return false;
}

// The claim is a lock on one byte of the folder, chosen by the name. Unlike a lock on the file, it
// outlasts each replacement of that, and unlike a lock file it leaves nothing behind.
bool claim_file_name(const std::string& path) {
  const std::filesystem::path file = follow_links(path);
  const int folder =
      open(file.has_parent_path() ? file.parent_path().c_str() : ".", O_RDONLY | O_CLOEXEC);
  struct flock own {
    .l_type = F_RDLCK, .l_start = crc32(file.filename().string()), .l_len = 1
  };
  struct flock other = own;
  other.l_type = F_WRLCK;
  const bool is_taken = fcntl(folder, F_OFD_SETLK, &own) == 0 &&
                        fcntl(folder, F_OFD_GETLK, &other) == 0 && other.l_type != F_UNLCK;
  if (is_taken || folder <= STDERR_FILENO) close(folder);
  return !is_taken;
}

/// Moves the file to `path`, unless what is there must stay.
bool try_move(File& file, const std::string& path, const RunIdentity& run, bool force) {
  while (!file.move_to(path, false)) {
    if (is_special_file(path) || access(path.c_str(), R_OK | W_OK) != 0) return false;
    File old = File::open_to_read(path);
    if (starts_with_mark(old, run_mark(run)) || !lock_soon(old)) return false;
    if (!old.is_at_path()) continue;  // another process replaced it while we waited
    const bool replaceable = force || starts_with_mark(old, placeholder_mark(run));
    return replaceable && file.move_to(path, true);
  }
  return true;
}

}  // namespace

std::string run_mark(const RunIdentity& run) {
  return encoded(RunMark{"written by " + run.id, run.folder.empty()});
}

File create_exclusively(const std::string& path, std::string_view head, const RunIdentity& run,
                        bool force) {
  if (is_special_file(path)) {
    File device = File::open_to_stream(path);
    device.write(head);
    return device;
  }
  File file = File::create_beside(path);
  try {
    file.try_lock();
    file.write(head);
    const std::string own = path + "." + std::to_string(getpid());
    // A process id repeats across nodes, and after an exec.
    bool placed = try_move(file, follow_links(path), run, force) || try_move(file, own, run, force);
    for (int number = 2; !placed; ++number)
      placed = try_move(file, own + "." + std::to_string(number), run, force);
  } catch (...) {
    unlink(file.path().c_str());
    throw;
  }
  return file;
}

std::optional<std::string> name_if_taken(const Settings& settings) {
  if (settings.output.empty() || !settings.force_overwrite ||
      session::names_the_process(settings.output))
    return std::nullopt;
  const std::string path = session::expand_file_name(settings.output);
  if (is_special_file(path) || claim_file_name(path)) return std::nullopt;
  return settings.output + ".%p";
}

bool was_written_by(const std::string& path, const RunIdentity& run) {
  if (is_special_file(path) || access(path.c_str(), R_OK) != 0) return false;
  File file = File::open_to_read(path);
  return starts_with_mark(file, run_mark(run));
}

void replace_last_diagnostic(const std::string& path, const DiagnosticRecord& last,
                             const DiagnosticRecord& replacement) {
  File reader = File::open_to_read(path);
  const std::size_t tail_size = 2 * sizeof(layout::BlockHeader) + encoded(last).size();
  const std::uint64_t offset = reader.size().value_or(0) - tail_size;
  std::string tail;
  reader.read_at(offset, tail, tail_size);
  layout::for_each_framed(tail, [&](const layout::BlockHeader& header, std::string_view body) {
    if (body != encoded(last)) return;
    layout::Framer framer{"", header.sequence};
    framer.add(header.window, 0, encoded(replacement));
    framer.end();
    File::open_to_write(path).rewrite_end(offset, framer.bytes);
  });
}

void write_placeholder(const std::string& path, const RunIdentity& run,
                       const Diagnostic& diagnostic, bool force) {
  layout::Framer framer;
  framer.add(0, 0, placeholder_mark(run) + encoded(record_of(diagnostic)));
  framer.end();
  File file = File::create_beside(path);
  try {
    file.write(framer.bytes);
    if (try_move(file, follow_links(path), run, force)) return;
  } catch (...) {
    unlink(file.path().c_str());
    throw;
  }
  unlink(file.path().c_str());
}

void remove_placeholder(const std::string& path, const RunIdentity& run) {
  if (is_special_file(path) || access(path.c_str(), R_OK) != 0) return;
  File file = File::open_to_read(follow_links(path));
  if (starts_with_mark(file, placeholder_mark(run)) && lock_soon(file) && file.is_at_path())
    unlink(file.path().c_str());
}

}  // namespace gpuprof::run
