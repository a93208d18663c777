// A file's content as a stream of bytes, whether it is compressed or in UTF-16.
#pragma once

#include <functional>
#include <string>

#include "base/file.hpp"

namespace gpuprof::importing {

// docs/importing.md states these.
inline constexpr std::uint64_t max_content_bytes = std::uint64_t{64} << 30;
inline constexpr std::uint64_t max_compression = 500;

/// Appends some bytes, or none at the end.
using Source = std::function<void(std::string&)>;

/// All calls throw Error, with the file's name.
class Input {
 public:
  /// `head` is what has been read of the file already. The file must outlive this.
  Input(File& file, std::string head);
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;

  const std::string& name() const { return file_.path(); }
  /// Whether this is a regular file that needs no decoding.
  bool is_plain() const { return plain_; }

  /// At least `size` bytes, unless the content ends first. Valid until the next peek.
  std::string_view peek(std::size_t size);
  void skip(std::size_t size) { start_ += size; }

  /// "NAME CAUSE", as in "a.csv is empty".
  [[noreturn]] void refuse(const std::string& cause) const;

 private:
  /// Passes the buffered bytes, and all that follow, through a decoder.
  void stack(Source (*decoder)(const Input&, Source));

  File& file_;
  Source source_;
  std::string bytes_;
  std::size_t start_ = 0;
  std::uint64_t total_ = 0;
  bool ended_ = false;
  bool plain_;
};

/// A piece of the file for a message: quoted, and cut if it is long.
std::string excerpt(std::string_view text);

}  // namespace gpuprof::importing
