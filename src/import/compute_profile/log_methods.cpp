#include "import/compute_profile/log_methods.hpp"

#include "analysis/formatting/formatting.hpp"
#include "base/decimal.hpp"
#include "base/escape.hpp"
#include "core/capture/ids.hpp"
#include "import/imported_window.hpp"

namespace gpuprof::importing {
namespace {

std::string percent_form(char byte) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  const auto value = static_cast<std::uint8_t>(byte);
  return {'%', digits[value >> 4], digits[value & 15]};
}

}  // namespace

ActivityKind kind_of_method(std::string_view method) {
  if (method.starts_with("memcpy") && copy_kind_in(method) != ActivityKind::copy_unknown)
    return copy_kind_in(method);
  // As in "memset32_aligned1D".
  const bool fills = method == "memset" ||
                     (method.starts_with("memset") && method.find_first_of("0123456789") == 6);
  return fills ? ActivityKind::fill : ActivityKind::kernel;
}

std::string exported_method(ActivityKind kind, std::string_view kernel) {
  if (kind == ActivityKind::fill) return "memset";
  // The Visual Profiler refuses a file with memcpyPtoP, and does not draw memcpyHtoH.
  if (is_copy(kind) && kind != ActivityKind::copy_unknown && kind != ActivityKind::copy_ptop &&
      kind != ActivityKind::copy_htoh)
    return std::string("memcpy") + formatting::direction_of(kind);
  if (kind != ActivityKind::kernel) return std::string("[") + to_string(kind) + "]";
  const std::string method = escaped_for_log(kernel.empty() ? "unknown" : kernel);
  const bool misleads =
      method.starts_with("memcpy") || kind_of_exported(method) != ActivityKind::kernel;
  return misleads ? percent_form(method[0]) + method.substr(1) : method;
}

ActivityKind kind_of_exported(std::string_view method) {
  for (std::uint8_t number = 0; method.starts_with('[') && number <= raw(ActivityKind::release);
       ++number) {
    const auto kind = static_cast<ActivityKind>(number);
    if (method.substr(1) == std::string(to_string(kind)) + ']') return kind;
  }
  return kind_of_method(method);
}

std::string escaped_for_log(std::string_view text) {
  std::string safe;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view character =
        text.substr(at, std::max<std::size_t>(character_size(text.substr(at)), 1));
    const auto is_among = [&](std::string_view bytes) {
      return bytes.find(character[0]) != std::string_view::npos;
    };
    // A spreadsheet reads some leading characters as a formula, and readers trim spaces.
    const bool breaks = is_among("%,;\"=") || (at == 0 && is_among(" +-@'")) ||
                        (at + 1 == text.size() && is_among(" ")) ||
                        printable(character) != character;
    for (const char byte : character) safe += breaks ? percent_form(byte) : std::string(1, byte);
    at += character.size();
  }
  return safe;
}

std::string unescaped_from_log(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto code = text[at] == '%' && at + 2 < text.size()
                          ? parse_unsigned(text.substr(at + 1, 2), 16)
                          : std::nullopt;
    plain += code ? static_cast<char>(*code) : text[at];
    if (code) at += 2;
  }
  return plain;
}

}  // namespace gpuprof::importing
