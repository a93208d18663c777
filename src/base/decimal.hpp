// Parses decimal text. Integers never pass through a double, which would round epoch nanoseconds.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace gpuprof::inline base {

/// The number times ten to the `power`, rounded. Empty on overflow or for text unlike -12.5e3.
std::optional<std::int64_t> parse_scaled(std::string_view text, int power);
inline constexpr int microseconds = 3;  // the power that turns microseconds into nanoseconds

/// Empty unless all of the text is a finite number.
std::optional<double> parse_real(std::string_view text);
std::optional<std::uint64_t> parse_unsigned(std::string_view text, int base = 10);

}  // namespace gpuprof::inline base
