#include "base/file.hpp"

#include <gpuprof/error.hpp>

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <thread>

#include "base/clock.hpp"
#include "base/threads.hpp"

namespace gpuprof::inline base {
namespace {

/// Discards the blocked signal that a failed write has raised.
void discard_write_signal() {
  const int cause = errno;
  if (cause != EPIPE && cause != EFBIG) return;
  sigset_t raised;
  sigemptyset(&raised);
  sigaddset(&raised, cause == EPIPE ? SIGPIPE : SIGXFSZ);
  const timespec at_once{};
  sigtimedwait(&raised, nullptr, &at_once);
  errno = cause;
}

/// If the program has closed its standard streams, our files must not take their descriptors.
int above_standard_streams(int descriptor) {
  if (descriptor < 0 || descriptor > STDERR_FILENO) return descriptor;
  const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(descriptor);
  return moved;
}

std::pair<std::uint64_t, std::uint64_t> identity_of(const struct stat& status) {
  return {status.st_dev, status.st_ino};
}

}  // namespace

File::File(int descriptor, std::string path, std::string shown_name, const char* action)
    : descriptor_(above_standard_streams(descriptor)),
      path_(std::move(path)),
      shown_name_(std::move(shown_name)) {
  struct stat status {};
  if (descriptor_ < 0 || fstat(descriptor_, &status) != 0) fail(action);
  identity_ = identity_of(status);
}

bool File::is_ours(int descriptor) const {
  struct stat status {};
  return descriptor >= 0 && fstat(descriptor, &status) == 0 && identity_of(status) == identity_;
}

int File::descriptor(const char* action) const {
  if (is_ours(descriptor_)) return descriptor_;
  const int again = above_standard_streams(open(path_.c_str(), O_RDWR | O_CLOEXEC | O_NONBLOCK));
  if (!is_ours(again)) {
    if (again >= 0) close(again);
    errno = EBADF;
    fail(action);
  }
  lseek(again, 0, SEEK_END);
  return descriptor_ = again;
}

File::~File() {
  if (is_ours(descriptor_)) close(descriptor_);
}

void File::fail(const char* action) const {
  const std::string cause = std::generic_category().message(errno);
  throw Error(std::string("cannot ") + action + " " + shown_name_ + ": " + cause);
}

File File::open_to_read(const std::string& path) {
  return {open(path.c_str(), O_RDONLY | O_CLOEXEC), path, path, "open"};
}

File File::open_to_write(const std::string& path) {
  return {open(path.c_str(), O_WRONLY | O_CLOEXEC), path, path, "open"};
}

File File::open_to_append(const std::string& path) {
  return {open(path.c_str(), O_WRONLY | O_CLOEXEC | O_APPEND | O_CREAT, 0666), path, path, "open"};
}

File File::open_to_stream(const std::string& path) {
  return {open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NONBLOCK), path, path, "open"};
}

File File::create_beside(const std::string& path) {
  // A rename would ignore write protection.
  if (access(path.c_str(), F_OK) == 0) open_to_write(path);
  return create_unique(std::filesystem::path(follow_links(path)).parent_path() / ".gpuprof-", path,
                       0666);
}

// Not mkstemp, which would ignore the umask.
File File::create_unique(const std::string& prefix, const std::string& shown_name, unsigned mode) {
  for (;;) {
    const std::string path =
        prefix + std::to_string(gettid()) + "-" + std::to_string(monotonic_ns());
    const int descriptor = open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor >= 0 || errno != EEXIST) return {descriptor, path, shown_name, "create"};
  }
}

void File::read(std::string& out, std::size_t size) {
  std::size_t filled = out.size();
  out.resize(filled + size);
  while (filled < out.size()) {
    const ssize_t count = ::read(descriptor_, out.data() + filled, out.size() - filled);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail("read");
    if (count > 0) filled += static_cast<std::size_t>(count);
  }
  out.resize(filled);
}

void File::read_at(std::uint64_t offset, std::string& out, std::size_t size) const {
  out.resize(size);
  for (std::size_t filled = 0; filled < size;) {
    errno = EIO;  // for a file that has shrunk
    const ssize_t count = pread(descriptor("read"), out.data() + filled, size - filled,
                                static_cast<off_t>(offset + filled));
    if (count <= 0 && errno != EINTR) fail("read");
    if (count > 0) filled += static_cast<std::size_t>(count);
  }
}

void File::write(std::string_view bytes) {
  const SignalsBlocked blocked{SIGPIPE, SIGXFSZ};
  while (!bytes.empty()) {
    pollfd file{descriptor("write"), POLLOUT, 0};
    const ssize_t count = ::write(file.fd, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {
      if (poll(&file, 1, 5000) != 0) continue;
      errno = ETIMEDOUT;
      fail("write");
    } else if (errno != EINTR) {
      discard_write_signal();
      fail("write");
    }
  }
}

void File::rewrite_end(std::uint64_t offset, std::string_view bytes) {
  if (lseek(descriptor("write"), static_cast<off_t>(offset), SEEK_SET) < 0) fail("write");
  write(bytes);
  if (ftruncate(descriptor_, static_cast<off_t>(offset + bytes.size())) != 0) fail("write");
}

std::optional<std::uint64_t> File::size() const {
  struct stat status {};
  if (fstat(descriptor("read"), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return status.st_size;
}

bool File::try_lock() {
  return flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void File::unlock() {
  if (is_ours(descriptor_)) flock(descriptor_, LOCK_UN);
}

bool File::lock() {
  for (int tries = 0; tries < 1000 && !try_lock(); ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  struct stat status {};
  return stat(path_.c_str(), &status) == 0 && identity_of(status) == identity_;
}

bool File::move_to(const std::string& path, bool replace) {
  // Unlike a rename, a link refuses an existing name on every file system that has links.
  if (!replace && link(path_.c_str(), path.c_str()) == 0) {
    unlink(path_.c_str());
  } else if (!replace && (errno == EEXIST || access(path.c_str(), F_OK) == 0)) {
    return false;
  } else if (rename(path_.c_str(), path.c_str()) != 0) {
    fail("create");
  }
  path_ = shown_name_ = path;
  return true;
}

void File::replace(const std::string& path) {
  struct stat old {};
  if (stat(path.c_str(), &old) == 0) fchmod(descriptor_, old.st_mode & 0777);
  if (fdatasync(descriptor_) != 0 && errno != EINVAL) fail("write");
  if (rename(path_.c_str(), path.c_str()) != 0) fail("write");
}

std::string follow_links(const std::string& path) {
  std::error_code ignored;  // opening the path will report any error
  std::filesystem::path target = path;
  for (int hops = 0; hops < 40 && is_symlink(target, ignored); ++hops) {
    target = target.parent_path() / read_symlink(target, ignored);
  }
  return target;
}

bool is_special_file(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode);
}

void write_whole_file(const std::string& path, const std::function<void(File&)>& write) {
  if (is_special_file(path)) {
    File device = File::open_to_write(path);
    write(device);
    return;
  }
  File file = File::create_beside(path);
  try {
    write(file);
    file.replace(follow_links(path));
  } catch (...) {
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

}  // namespace gpuprof::inline base
