#include "core/file.hpp"

#include <gpuprof/error.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/host_clock.hpp"

namespace gpuprof::core {

File::File(int descriptor, std::string path, std::string shown_name, const char* action)
    : descriptor_(descriptor), path_(std::move(path)), shown_name_(std::move(shown_name)) {
  if (descriptor_ < 0) fail(action);
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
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
    const ssize_t count =
        pread(descriptor_, out.data() + filled, size - filled, static_cast<off_t>(offset + filled));
    if (count <= 0 && errno != EINTR) fail("read");
    if (count > 0) filled += static_cast<std::size_t>(count);
  }
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail("write");
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

void File::replace(const std::string& path) {
  struct stat old {};
  if (stat(path.c_str(), &old) == 0) fchmod(descriptor_, old.st_mode & 0777);
  if (fdatasync(descriptor_) != 0 && errno != EINVAL) fail("write");
  if (rename(path_.c_str(), path.c_str()) != 0) fail("write");
}

}  // namespace gpuprof::core
