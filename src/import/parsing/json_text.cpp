#include "import/parsing/json_text.hpp"

#include <gpuprof/error.hpp>

#include <algorithm>

#include "base/escape.hpp"

namespace gpuprof::importing {
namespace {

constexpr std::size_t repair_batch_bytes = std::size_t{1} << 16;
constexpr std::size_t longest_repair = 4096;
constexpr std::uint64_t max_token_bytes = std::uint64_t{16} << 20;

bool may_follow_string(char byte) {
  return byte == ',' || byte == ':' || byte == '}' || byte == ']' ||
         static_cast<unsigned char>(byte) <= ' ';
}

}  // namespace

// PyTorch does not escape the quotes in a name, and always writes the key "pid" after it.
std::size_t JsonText::repair_bare_quote(std::string_view rest) {
  const std::string_view line = rest.substr(0, std::min(rest.find('\n'), longest_repair));
  const std::size_t end = line.find(R"(", "pid":)");
  in_string_ = end != std::string_view::npos;
  if (!in_string_) {
    piece_.push_back('"');
    return 1;
  }
  std::size_t at = 0;
  while (at < end) {
    if (rest[at] != '"') {
      at += repair_in_string(rest.substr(at));
    } else {
      piece_.append("\\\"");
      ++at;
    }
  }
  return at;
}

std::size_t JsonText::repair_in_string(std::string_view rest) {
  const auto byte = static_cast<unsigned char>(rest[0]);
  if (byte == '"') return repair_bare_quote(rest);
  if (byte == '\\') {
    const bool is_code =
        rest.size() >= 6 && rest[1] == 'u' &&
        rest.substr(2, 4).find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
    const bool escapes = is_code || rest.size() < 2 ||
                         std::string_view("\"\\/bfnrt").find(rest[1]) != std::string_view::npos;
    piece_.append(escapes ? rest.substr(0, 2) : "\\\\");
    return escapes ? std::min<std::size_t>(2, rest.size()) : 1;
  }
  if (byte >= 0x80) {
    const std::size_t size = character_size(rest);
    piece_.append(size != 0 ? rest.substr(0, size) : "\xef\xbf\xbd");
    return std::max<std::size_t>(size, 1);
  }
  // A newline means a missing quote, so leave it for the parser to report at this position.
  if (byte < 0x20 && byte != '\n') {
    piece_.append(byte < 0x10 ? "\\u000" : "\\u001").push_back("0123456789abcdef"[byte & 0xf]);
  } else {
    piece_.push_back(rest[0]);
  }
  return 1;
}

std::size_t JsonText::repair_outside_string(std::string_view rest) {
  const std::size_t sign = rest[0] == '-' ? 1 : 0;
  for (const std::string_view word : {"Infinity", "inf", "nan", "NaN"}) {
    if (!rest.substr(sign).starts_with(word)) continue;
    piece_ += "null";
    return sign + word.size();
  }
  // The parser would take a NUL for the end of the file.
  piece_.push_back(rest[0] != 0 ? rest[0] : '\x01');
  return 1;
}

JsonText::Position JsonText::Position::after(std::string_view text) const {
  Position moved{line, byte + text.size()};
  for (std::size_t at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1))
    ++moved.line;
  return moved;
}

void JsonText::drop_piece() {
  piece_start_ = piece_start_.after(piece_);
  since_token_ += piece_.size();
  piece_.clear();
  next_ = 0;
}

void JsonText::skip_unrepaired(std::size_t size) {
  drop_piece();
  piece_start_ = piece_start_.after(input_.peek(size).substr(0, size));
  input_.skip(size);
}

void JsonText::refill() {
  drop_piece();
  if (since_token_ > max_token_bytes)
    fail("a string, or the text between two strings, is longer than 16 MiB, which is the limit");

  const std::string_view bytes = input_.peek(repair_batch_bytes + longest_repair);
  std::size_t end = std::min(bytes.size(), repair_batch_bytes);
  std::size_t at = 0;
  while (at < end) {
    const std::size_t start = at;
    for (; at < end; ++at) {
      const char byte = bytes[at];
      if (byte == '"') {
        if (in_string_ && at + 1 < bytes.size() && !may_follow_string(bytes[at + 1])) break;
        in_string_ = !in_string_;
      } else if (byte == '}' && !in_string_) {
        end = at + 1;
      } else if (in_string_ ? byte == '\\' || static_cast<signed char>(byte) < 0x20
                            : byte == '-' || byte == 'i' || byte == 'n' || byte == 'I' ||
                                  byte == 'N' || byte == 0) {
        break;
      }
    }
    piece_.append(bytes.substr(start, at - start));
    if (at < end)
      at +=
          in_string_ ? repair_in_string(bytes.substr(at)) : repair_outside_string(bytes.substr(at));
  }
  input_.skip(at);
}

void JsonText::fail_at(Position position, const std::string& cause) const {
  throw Error(input_.name() + ", line " + std::to_string(position.line) + ", near byte " +
              std::to_string(position.byte) + ": " + cause);
}

}  // namespace gpuprof::importing
