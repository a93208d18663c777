// Repairs a trace's JSON while it is read, so that a strict parser accepts it.
#pragma once

#include "import/parsing/input.hpp"

namespace gpuprof::importing {

/// Profilers write JSON with printf, so real traces have control characters, bare quotes, stray
/// backslashes and bad UTF-8 in names, and bare inf and nan. Those become escapes, U+FFFD and null.
class JsonText {
 public:
  struct Position {
    std::uint64_t line = 1;
    std::uint64_t byte = 0;

    Position after(std::string_view text) const;
  };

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

  /// Whether nothing has been repaired ahead of the position, as after each closing brace. Only
  /// then can another parser read on from here, with the next two functions.
  bool is_between_pieces() const { return next_ == piece_.size(); }
  std::string_view peek_unrepaired(std::size_t size) { return input_.peek(size); }
  void skip_unrepaired(std::size_t size);

  Position position() const { return piece_start_.after({piece_.data(), next_}); }

  /// These throw Error with the place.
  [[noreturn]] void fail(const std::string& cause) const { fail_at(position(), cause); }
  [[noreturn]] void fail_at(Position position, const std::string& cause) const;

 private:
  void drop_piece();
  void refill();
  /// These return how many bytes of `rest` they took.
  std::size_t repair_in_string(std::string_view rest);
  std::size_t repair_bare_quote(std::string_view rest);
  std::size_t repair_outside_string(std::string_view rest);

  Input& input_;
  std::string piece_;
  std::size_t next_ = 0;
  Position piece_start_;
  std::uint64_t since_token_ = 0;
  bool in_string_ = false;
};

}  // namespace gpuprof::importing
