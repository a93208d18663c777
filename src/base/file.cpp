#include "base/file.hpp"

#include <gpuprof/error.hpp>

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <system_error>

#include "base/clock.hpp"
#include "base/library_call.hpp"
#include "base/raw.hpp"
#include "base/threads.hpp"

namespace gpuprof::inline base {
namespace {

/// Discards the blocked signal that a failed write has raised.
void discard_write_signal() {
  if (errno == EPIPE || errno == EFBIG) discard_signal(errno == EPIPE ? SIGPIPE : SIGXFSZ);
}

/// If the program has closed its standard streams, our files must not take their descriptors.
int above_standard_streams(int descriptor) {
  if (descriptor < 0 || descriptor > STDERR_FILENO) return descriptor;
  const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(descriptor);
  return moved;
}

std::string hidden_prefix_beside(const std::string& path) {
  // A rename would ignore write protection.
  if (access(path.c_str(), F_OK) == 0) File::open_to_write(path);
  return std::filesystem::path(follow_links(path)).parent_path() / ".gpuprof-";
}

std::string unique_suffix() {
  return std::to_string(raw(this_thread_id())) + "-" + std::to_string(monotonic_ns());
}

void take_permissions(int descriptor, const std::string& path) {
  struct stat old {};
  if (stat(path.c_str(), &old) == 0) fchmod(descriptor, old.st_mode & 0777);
}

std::string path_of_descriptor(int descriptor) {
  return "/proc/self/fd/" + std::to_string(descriptor);
}

std::atomic<int> files_kept_open{0};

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
  const LibraryCall library_call;
  if (is_kept_open_) --files_kept_open;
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
  File file = create_unique(hidden_prefix_beside(path), path, 0666);
  take_permissions(file.descriptor_, path);
  return file;
}

std::optional<File> File::create_unnamed_beside(const std::string& path) {
  const std::filesystem::path hidden = hidden_prefix_beside(path) + unique_suffix();
  const int descriptor = open(hidden.has_parent_path() ? hidden.parent_path().c_str() : ".",
                              O_RDWR | O_TMPFILE | O_CLOEXEC, 0666);
  if (descriptor < 0) return std::nullopt;
  File file(descriptor, hidden, path, "create");
  if (access(path_of_descriptor(file.descriptor_).c_str(), F_OK) != 0) return std::nullopt;
  take_permissions(file.descriptor_, path);
  return file;
}

// Not mkstemp, which would ignore the umask.
File File::create_unique(const std::string& prefix, const std::string& shown_name, unsigned mode) {
  for (;;) {
    const std::string path = prefix + unique_suffix();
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
  if (pin_ && !is_open()) {
    if (!is_at_path()) return read_through_pin(offset, out);
    return open_to_read(path_).read_at(offset, out, size);
  }
  for (std::size_t filled = 0; filled < size;) {
    errno = EIO;  // for a file that has shrunk
    const ssize_t count = pread(descriptor("read"), out.data() + filled, size - filled,
                                static_cast<off_t>(offset + filled));
    if (count <= 0 && errno != EINTR) fail("read");
    if (count > 0) filled += static_cast<std::size_t>(count);
  }
}

// With an old size of 0, mremap maps the same file again, at any length.
void File::read_through_pin(std::uint64_t offset, std::string& out) const {
  const std::size_t length = offset + out.size();
  void* whole = mremap(pin_.get(), 0, length, MREMAP_MAYMOVE);
  if (whole == MAP_FAILED) fail("read");
  std::memcpy(out.data(), static_cast<const char*>(whole) + offset, out.size());
  munmap(whole, length);
}

void File::pin() {
  if (pin_) return;
  void* page = mmap(nullptr, 1, PROT_READ, MAP_SHARED, descriptor_, 0);
  if (page != MAP_FAILED) pin_ = {page, [](void* mapped) { munmap(mapped, 1); }};
}

void File::park() {
  constexpr int most_kept_open = 8;
  if (!pin_ || is_kept_open_ || !is_open()) return;
  is_kept_open_ = ++files_kept_open <= most_kept_open;
  if (is_kept_open_) return;
  --files_kept_open;
  const LibraryCall library_call;
  close(descriptor_.exchange(-1));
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

bool File::is_at_path() const {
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
  if (fdatasync(descriptor_) != 0 && errno != EINVAL) fail("write");
  const SignalsBlocked blocked;  // an unnamed file has its hidden name only for this moment
  if (access(path_.c_str(), F_OK) != 0 && linkat(AT_FDCWD, path_of_descriptor(descriptor_).c_str(),
                                                 AT_FDCWD, path_.c_str(), AT_SYMLINK_FOLLOW) != 0)
    fail("write");
  if (rename(path_.c_str(), path.c_str()) != 0) fail("write");
}

std::optional<std::string> read_regular_file(const std::string& path, std::size_t max_bytes) {
  std::error_code not_regular;
  const std::uintmax_t size = std::filesystem::file_size(path, not_regular);
  if (not_regular || size > max_bytes) return std::nullopt;
  try {
    std::string bytes;
    File::open_to_read(path).read(bytes, size);
    return bytes;
  } catch (const Error&) {
    return std::nullopt;
  }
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

}  // namespace gpuprof::inline base
