#include "cli/rates.hpp"

#include <gpuprof/error.hpp>

#include <charconv>
#include <cmath>

#include "base/escape.hpp"
#include "core/device/ceilings.hpp"

namespace gpuprof::cli {
namespace {

std::optional<double> rate_in(std::string_view text, Resource resource) {
  double rate = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), rate);
  text.remove_prefix(end - text.data());
  if (text.starts_with(' ')) text.remove_prefix(1);
  constexpr std::string_view prefixes = "kMGTP";
  if (const std::size_t step = prefixes.find(text.empty() ? ' ' : text.front());
      step != std::string_view::npos) {
    rate *= std::pow(1000.0, static_cast<double>(step + 1));
    text.remove_prefix(1);
  }
  const bool has_its_unit =
      text.empty() || (is_memory(resource) ? text == "B/s" : text == "FLOP/s" || text == "FLOPS");
  return error == std::errc() && has_its_unit && (rate == 0 || core::is_rate(rate))
             ? std::optional(rate)
             : std::nullopt;
}

}  // namespace

SuppliedCeiling parse_ceiling(const char* flag, const std::string& text) {
  if (const std::size_t equals = text.rfind('='); equals != std::string::npos) {
    const std::size_t name = text.rfind(':', equals) + 1;  // 0 without a colon
    const Resource resource = parse_resource(std::string_view(text).substr(name, equals - name));
    if (const auto rate = rate_in(std::string_view(text).substr(equals + 1), resource))
      return {resource, *rate, text.substr(0, name == 0 ? 0 : name - 1)};
  }
  throw Error(
      std::string(flag) + " is " + json_string(text) +
      ", and must be a resource and its FLOPs or bytes a second, such as fp32=60T or dram=3.2TB/s");
}

}  // namespace gpuprof::cli
