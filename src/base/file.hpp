#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace gpuprof::inline base {

/// An open file. Failures throw gpuprof::Error with the name and the system's cause.
class File {
 public:
  static File open_to_read(const std::string& path);
  static File open_to_write(const std::string& path);
  static File open_to_append(const std::string& path);
  /// A new file whose name starts with `prefix`. Errors call it `shown_name`.
  static File create_unique(const std::string& prefix, const std::string& shown_name,
                            unsigned mode);

  /// A hidden file that can be renamed to `path`, or to where that leads. It has the permissions of
  /// the file that it would replace.
  static File create_beside(const std::string& path);
  /// The same without a name until `replace`, so that nothing is left if the process is killed.
  /// Empty if the file system cannot do that.
  static std::optional<File> create_unnamed_beside(const std::string& path);
  /// For a pipe or a device: a write fails if it makes no progress for five seconds.
  static File open_to_stream(const std::string& path);

  File(File&& other) noexcept
      : descriptor_(other.descriptor_.exchange(-1)),
        identity_(std::move(other.identity_)),
        path_(std::move(other.path_)),
        shown_name_(std::move(other.shown_name_)),
        pin_(std::move(other.pin_)),
        is_kept_open_(std::exchange(other.is_kept_open_, false)) {}
  File& operator=(File&&) = delete;
  ~File();

  const std::string& path() const { return path_; }

  /// Appends up to `size` bytes to `out`; fewer only at the end of the file.
  void read(std::string& out, std::size_t size);
  void read_at(std::uint64_t offset, std::string& out, std::size_t size) const;
  /// A closed pipe or a size limit is an error here, not a signal.
  void write(std::string_view bytes);

  /// Replaces everything from `offset` on with `bytes`. A shorter end needs no new disk space.
  void rewrite_end(std::uint64_t offset, std::string_view bytes);

  /// Empty unless it is a regular file.
  std::optional<std::uint64_t> size() const;

  /// False if another open file holds the lock. It succeeds on file systems without locks.
  bool try_lock();
  void unlock();

  /// Whether the file is still the one at its path.
  bool is_at_path() const;

  /// Keeps the content readable by `read_at` even if the file loses its name and the program closes
  /// our descriptor.
  void pin();
  /// False once the program has closed our descriptor.
  bool is_open() const { return is_ours(descriptor_); }
  /// For a pinned file that will only be read from now on. Few such files keep their descriptors,
  /// so that a program can hold any number of profiles.
  void park();

  /// Renames the file. False if `path` exists and is to be kept.
  bool move_to(const std::string& path, bool replace);

  /// Makes the content durable and moves the file over `path`.
  void replace(const std::string& path);

 private:
  File(int descriptor, std::string path, std::string shown_name, const char* action);
  [[noreturn]] void fail(const char* action) const;

  void read_through_pin(std::uint64_t offset, std::string& out) const;
  bool is_ours(int descriptor) const;
  /// Reopens the file if the program has closed our descriptor, and perhaps reused its number.
  int descriptor(const char* action) const;

  mutable std::atomic<int> descriptor_;
  std::pair<std::uint64_t, std::uint64_t> identity_;  // device and inode
  std::string path_;
  std::string shown_name_;
  std::shared_ptr<void> pin_;  // a mapping of the first page
  bool is_kept_open_ = false;
};

/// Empty unless the path is of a regular file that can be read, and has at most `max_bytes`.
std::optional<std::string> read_regular_file(const std::string& path, std::size_t max_bytes);

/// The file that a chain of symbolic links leads to, which need not exist.
std::string follow_links(const std::string& path);

/// Whether the path is of a pipe, a device or a folder, which must not be renamed over.
bool is_special_file(const std::string& path);

}  // namespace gpuprof::inline base
