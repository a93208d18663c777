// Repairs a trace's JSON while it is read, so that a strict parser accepts it.
#pragma once

#include "import/parsing/input.hpp"

namespace gpuprof::importing {

/// Profilers write JSON with printf, so real traces have control characters, bare quotes, stray
/// backslashes and bad UTF-8 in names, and bare inf and nan. Those become escapes, U+FFFD and null.
class JsonText {
 public:
  explicit JsonText(Input& input) : input_(input) {}

  bool at_end() {
    if (next_ == piece_.size()) refill();
    return next_ == piece_.size();
  }
  char current() const { return piece_[next_]; }
  void advance() { ++next_; }

  /// Call this at each string or number. The parser buffers all it reads in between, so we limit
  /// it.
  void note_token() { since_token_ = 0; }

  /// Throws Error with the place.
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  void refill();
  /// These return how many bytes of `rest` they took.
  std::size_t repair_in_string(std::string_view rest);
  std::size_t repair_bare_quote(std::string_view rest);
  std::size_t repair_outside_string(std::string_view rest);

  Input& input_;
  std::string piece_;
  std::size_t next_ = 0;
  std::uint64_t earlier_lines_ = 0;
  std::uint64_t earlier_bytes_ = 0;
  std::uint64_t since_token_ = 0;
  bool in_string_ = false;
};

}  // namespace gpuprof::importing
