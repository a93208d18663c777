// Numbers and names as text, for the advice and the reports. Units follow nvprof's rules, and
// nothing here depends on the locale.
#pragma once

#include <gpuprof/causes.hpp>
#include <gpuprof/counters.hpp>

namespace gpuprof::formatting {

/// What a number measures. Times are in nanoseconds, and throughput is in bytes a second.
enum class Quantity { plain, time, bytes, throughput, percent, dimensions };

struct Unit {
  std::string name;
  double size = 1;
};

/// The unit is chosen before rounding. Sizes divide by 1024, although they change unit at 1000.
Unit unit_for(double value, Quantity quantity);

std::string with_decimals(double value, int decimals);
/// In the unit that suits it: "999ns", "1.2346ms", "39.063KB", "76.294MB/s", "50.18%".
std::string with_own_unit(double value, Quantity quantity);
/// With as many decimals as fit in `width` characters. A number too large for that has none.
std::string in_width(double value, std::size_t width);

// These write an unknown value as "-".
std::string time_text(std::optional<double> ns);
std::string bytes_text(std::optional<double> bytes);
/// With up to three decimals, and none for a whole number.
std::string count_text(std::optional<double> count);
/// "1 kernel", "2 kernels".
std::string counted(std::optional<double> count, std::string_view one, std::string_view many = {});
/// In powers of 1000, as data sheets give peaks: "1.250 TFLOP/s".
std::string rate_text(std::optional<double> rate, std::string_view unit);
std::string rate_text(std::optional<double> rate, Resource resource);
/// A fraction as a percentage: "12.5%".
std::string share_text(std::optional<double> share);

/// In per cent. Empty unless `whole` is positive.
std::optional<double> share_of(std::int64_t part, std::int64_t whole);
std::string percent_text(std::int64_t part, std::int64_t whole);

/// The device's name and its driver.
std::string device_text(const Device& device);
std::string label_of(Cause cause);
/// "a/b", or "(no scope)".
std::string label_of(const ScopePath& path);
/// The kernel's name, or the scope's path.
std::string label_of(const Launches& row);
/// The device's name and its index.
std::string label_of(const Device& device);
/// At most `size` bytes, without splitting a UTF-8 character.
std::string first_bytes(const std::string& text, std::size_t size);
/// Truncates a name so that it fits on a line beside a table's other columns.
std::string shortened(const std::string& name);

/// What nvprof calls an operation that has no name of its own, as in "[CUDA memcpy HtoD]".
std::string generic_name(std::string_view backend_label, ActivityKind kind);

/// The direction of a copy, such as "HtoD". Empty if it has none.
std::string direction_of(ActivityKind kind);

std::string comma_separated(const auto& texts) {
  std::string text;
  for (const std::string& item : texts) text.append(text.empty() ? "" : ", ").append(item);
  return text;
}

}  // namespace gpuprof::formatting
