#include "base/json_writer.hpp"

#include <cmath>

#include "base/escape.hpp"

namespace gpuprof::inline base {

JsonWriter& JsonWriter::begin(char opening, char closing) {
  raw({&opening, 1});
  closing_brackets_ += closing;
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::end() {
  constexpr std::size_t batch_bytes = std::size_t{1} << 16;
  break_line();
  text_ += closing_brackets_.back();
  closing_brackets_.pop_back();
  needs_comma_ = true;
  if (sink_ && text_.size() >= batch_bytes) {
    sink_(text_);
    text_.clear();
  }
  return *this;
}

JsonWriter& JsonWriter::end_document() {
  end();
  text_ += '\n';
  if (sink_) sink_(take());
  return *this;
}

JsonWriter& JsonWriter::new_line(std::size_t indent) {
  next_indent_ = indent;
  return *this;
}

bool JsonWriter::break_line() {
  if (!next_indent_) return false;
  text_.append(1, '\n').append(*next_indent_, ' ');
  next_indent_.reset();
  return true;
}

void JsonWriter::separate() {
  if (needs_comma_) text_ += ',';
  if (!break_line() && needs_comma_) text_ += ' ';
  needs_comma_ = true;
}

JsonWriter& JsonWriter::key(std::string_view name) {
  string(name);
  text_ += ": ";
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::raw(std::string_view json) {
  separate();
  text_ += json;
  return *this;
}

JsonWriter& JsonWriter::string(std::string_view text) {
  separate();
  append_json_string(text_, text);
  return *this;
}

JsonWriter& JsonWriter::number(double number) {
  if (!std::isfinite(number)) return null();
  // JavaScript's rule for when to use an exponent, so that a count of 1000000 is not "1e+06".
  const double size = std::abs(number);
  const bool is_plain = size == 0 || (size >= 1e-6 && size < 1e21);
  const auto style = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
  std::array<char, 32> digits;
  return raw({digits.data(), std::to_chars(digits.begin(), digits.end(), number, style).ptr});
}

JsonWriter& JsonWriter::floating_point(double number) {
  value(number);
  if (number == std::trunc(number) && std::abs(number) < 1e21) text_ += ".0";
  return *this;
}

}  // namespace gpuprof::inline base
