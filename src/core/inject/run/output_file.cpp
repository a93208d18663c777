#include "core/inject/run/output.hpp"

#include <unistd.h>

#include "core/capture/capture_layout.hpp"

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

/// Moves the file to `path`, unless what is there must stay.
bool try_move(File& file, const std::string& path, const RunIdentity& run, bool force) {
  while (!file.move_to(path, false)) {
    if (is_special_file(path) || access(path.c_str(), R_OK | W_OK) != 0) return false;
    File old = File::open_to_read(path);
    if (!old.lock()) continue;  // another process replaced it while we waited
    const bool replaceable = starts_with_mark(old, placeholder_mark(run)) ||
                             (force && !starts_with_mark(old, run_mark(run)));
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
  if (file.lock() && starts_with_mark(file, placeholder_mark(run))) unlink(file.path().c_str());
}

}  // namespace gpuprof::run
