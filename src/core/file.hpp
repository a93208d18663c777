#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace gpuprof::core {

/// An open file. Failures throw gpuprof::Error with the name and the system's cause.
class File {
 public:
  static File open_to_read(const std::string& path);
  static File open_to_write(const std::string& path);
  /// A new file whose name starts with `prefix`. Errors call it `shown_name`.
  static File create_unique(const std::string& prefix, const std::string& shown_name,
                            unsigned mode);

  File(File&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)),
        path_(std::move(other.path_)),
        shown_name_(std::move(other.shown_name_)) {}
  File& operator=(File&&) = delete;
  ~File();

  const std::string& path() const { return path_; }

  /// Appends up to `size` bytes to `out`; fewer only at the end of the file.
  void read(std::string& out, std::size_t size);
  void read_at(std::uint64_t offset, std::string& out, std::size_t size) const;
  void write(std::string_view bytes);

  /// Makes the content durable and moves the file over `path`, whose permissions it takes.
  void replace(const std::string& path);

 private:
  File(int descriptor, std::string path, std::string shown_name, const char* action);
  [[noreturn]] void fail(const char* action) const;

  int descriptor_;
  std::string path_;
  std::string shown_name_;
};

}  // namespace gpuprof::core
