#include "base/decimal.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace gpuprof::inline base {

std::optional<std::int64_t> parse_scaled(std::string_view text, int power) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  std::int64_t exponent = power;
  const auto is_exponent_mark = [](char next) { return next == 'e' || next == 'E'; };
  if (const std::size_t mark = std::ranges::find_if(text, is_exponent_mark) - text.begin();
      mark != text.size()) {
    std::string_view digits = text.substr(mark + 1);
    const bool down = digits.starts_with('-');
    if (down || digits.starts_with('+')) digits.remove_prefix(1);
    const std::optional<std::uint64_t> given = parse_unsigned(digits);
    if (!given || *given > 999) return std::nullopt;
    exponent += static_cast<std::int64_t>(*given) * (down ? -1 : 1);
    text = text.substr(0, mark);
  }
  const std::size_t point = std::min(text.find('.'), text.size());
  if (text.size() == (point < text.size() ? 1U : 0U)) return std::nullopt;

  std::int64_t wanted =
      static_cast<std::int64_t>(point) + exponent;  // digits ahead of the new point
  std::int64_t value = 0;
  const auto append = [&](int digit) {
    return !__builtin_mul_overflow(value, 10, &value) &&
           !__builtin_add_overflow(value, digit, &value);
  };
  for (std::size_t index = 0; index < text.size(); ++index) {
    if (index == point) continue;
    const int digit = text[index] - '0';
    if (digit < 0 || digit > 9 || (wanted > 0 && !append(digit))) return std::nullopt;
    if (wanted-- == 0 && digit >= 5 && __builtin_add_overflow(value, 1, &value))
      return std::nullopt;
  }
  for (; wanted > 0; --wanted) {
    if (!append(0)) return std::nullopt;
  }
  return negative ? -value : value;
}

std::optional<double> parse_real(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool read =
      error == std::errc() && end == text.data() + text.size() && std::isfinite(value);
  return read ? std::optional(value) : std::nullopt;
}

std::optional<std::uint64_t> parse_unsigned(std::string_view text, int base) {
  std::uint64_t value = 0;
  const char* first = text.begin();
  const char* last = text.end();
  // With a constant base it is several times faster, which the importers need.
  const auto [end, error] =
      base == 10 ? std::from_chars(first, last, value) : std::from_chars(first, last, value, base);
  return error == std::errc() && end == last ? std::optional(value) : std::nullopt;
}

}  // namespace gpuprof::inline base
