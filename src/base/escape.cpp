#include "base/escape.hpp"

#include <algorithm>
#include <cstdint>

namespace gpuprof::inline base {
namespace {

struct Character {
  std::string_view bytes;
  char32_t code;
  bool valid;
};

Character first_character(std::string_view text) {
  const auto lead = static_cast<std::uint8_t>(text[0]);
  const Character lone{text.substr(0, 1), lead, lead < 0x80};
  if (lead < 0xc2 || lead > 0xf4) return lone;

  const std::size_t size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (text.size() < size) return lone;
  char32_t code = lead & (0x7fU >> size);
  for (const char byte : text.substr(1, size - 1)) {
    if ((byte & 0xc0) != 0x80) return lone;
    code = (code << 6) | (static_cast<std::uint8_t>(byte) & 0x3fU);
  }
  const bool overlong = (size == 3 && code < 0x800) || (size == 4 && code < 0x10000);
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return overlong || surrogate || code > 0x10ffff ? lone
                                                  : Character{text.substr(0, size), code, true};
}

bool steers_display(char32_t code) {
  return code < 0x20 || (code >= 0x7f && code <= 0x9f) ||  // controls
         (code >= 0x2028 && code <= 0x202e) ||             // line breaks and direction overrides
         (code >= 0x2066 && code <= 0x2069);               // direction isolates
}

void append_hex(std::string& out, const char* prefix, char32_t code, int digits) {
  out += prefix;
  while (digits-- > 0) out += "0123456789abcdef"[(code >> (4 * digits)) & 0xf];
}

const char* short_escape(char32_t code) {
  return code == '\n' ? "\\n" : code == '\r' ? "\\r" : code == '\t' ? "\\t" : nullptr;
}

template <class Visit>
void for_each_character(std::string_view text, Visit&& visit) {
  while (!text.empty()) {
    const Character character = first_character(text);
    visit(character);
    text.remove_prefix(character.bytes.size());
  }
}

}  // namespace

std::string printable(std::string_view text) {
  std::string out;
  for_each_character(text, [&](const Character& character) {
    if (character.valid && !steers_display(character.code)) {
      out += character.bytes;
    } else if (const char* escape = short_escape(character.code)) {
      out += escape;
    } else if (character.bytes.size() == 1) {
      append_hex(out, "\\x", character.code, 2);
    } else {
      append_hex(out, "\\u", character.code, 4);
    }
  });
  return out;
}

std::string csv_string(std::string_view text) {
  const std::string safe = printable(text);
  std::string out = "\"";
  const std::size_t first = safe.find_first_not_of(' ');
  if (first != std::string::npos && safe.find_first_of("=+-@", first) == first) out += '\'';
  for (const char byte : safe) out.append(byte == '"' ? 2 : 1, byte);
  return out += '"';
}

std::string json_string(std::string_view text) {
  std::string out;
  append_json_string(out, text);
  return out;
}

void append_json_string(std::string& out, std::string_view text) {
  // Most text needs no escapes, and large exports spend their time here.
  const auto plain_end = std::ranges::find_if(text, [](unsigned char byte) {
    return byte < ' ' || byte > '~' || byte == '"' || byte == '\\';
  });
  out.append(1, '"').append(text.begin(), plain_end);
  for_each_character({plain_end, text.end()}, [&](const Character& character) {
    if (!character.valid) {
      out += "\\ufffd";
    } else if (const char* escape = short_escape(character.code)) {
      out += escape;
    } else if (steers_display(character.code)) {
      append_hex(out, "\\u", character.code, 4);
    } else {
      if (character.code == '"' || character.code == '\\') out += '\\';
      out += character.bytes;
    }
  });
  out += '"';
}

std::string with_references(std::string_view text, std::string_view special) {
  std::string result;
  for (const char byte : printable(text)) {
    if (special.find(byte) == std::string_view::npos) {
      result += byte;
    } else {
      result.append("&#").append(std::to_string(byte)).append(";");
    }
  }
  return result;
}

std::string markdown_text(std::string_view text) {
  return with_references(text, "\\`*_[]<>|&~!#$@");
}

std::string markdown_code(std::string_view text) {
  const std::string plain = printable(text);
  // Renderers disagree on these inside a code span in a table.
  if (plain.empty() || plain.find_first_of("`|\\") != std::string::npos)
    return std::string("<code>").append(markdown_text(text)).append("</code>");
  return '`' + plain + '`';
}

std::size_t character_size(std::string_view text) {
  const Character first = first_character(text);
  return first.valid ? first.bytes.size() : 0;
}

std::size_t characters_in(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace gpuprof::inline base
