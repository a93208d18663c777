#include "options/parsing.hpp"

#include <gpuprof/error.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "base/escape.hpp"
#include "core/device/ceilings.hpp"

namespace gpuprof::options {
namespace {

[[noreturn]] void refuse(std::string_view text, const char* expected) {
  throw Error(json_string(text) + " is not " + expected);
}

/// Removes a number, and a space after it, from the start of the text. Empty if there is no number
/// or it is negative.
template <class Number>
std::optional<Number> take_number(std::string_view& text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  text = {end, text.end()};
  if (text.starts_with(' ')) text.remove_prefix(1);
  return error == std::errc() && value >= 0 ? std::optional(value) : std::nullopt;
}

/// Removes a prefix such as the "G" of "GB", and returns its factor.
double take_prefix(std::string_view& text, std::string_view prefixes, double base) {
  const std::size_t step = text.empty() ? std::string_view::npos : prefixes.find(text.front());
  if (step == std::string_view::npos) return 1;
  text.remove_prefix(1);
  return std::pow(base, static_cast<double>(step + 1));
}

}  // namespace

std::size_t parse_choice(const char* what, std::string_view name,
                         const std::vector<std::string_view>& choices) {
  const auto found = std::ranges::find(choices, name);
  if (found != choices.end()) return found - choices.begin();
  std::string known;
  for (const std::string_view choice : choices)
    known.append(known.empty() ? "" : ", ").append(choice);
  throw Error(std::string("there is no ") + what + " named " + json_string(name) +
              ": choose from " + known);
}

bool parse_switch(std::string_view text) {
  if (text == "on" || text == "1") return true;
  if (text == "off" || text == "0") return false;
  throw Error(json_string(text) + " is neither on nor off");
}

std::uint64_t parse_count(std::string_view text) {
  std::string_view rest = text;
  const auto count = take_number<std::uint64_t>(rest);
  if (!count || !rest.empty()) refuse(text, "a whole number");
  return *count;
}

double parse_seconds(std::string_view text) {
  std::string_view rest = text;
  const auto seconds = take_number<double>(rest);
  if (!seconds || !rest.empty() || *seconds > 1e9) refuse(text, "a number of seconds");
  return *seconds;
}

double parse_amount(std::string_view text) {
  std::string_view rest = text;
  const auto number = take_number<double>(rest);
  if (!number || !rest.empty() || !std::isfinite(*number)) refuse(text, "a number of 0 or more");
  return *number;
}

std::uint64_t parse_bytes(std::string_view text) {
  std::string_view unit = text;
  const double number = take_number<double>(unit).value_or(-1);
  const double bytes = number * take_prefix(unit, "KMGT", 1024);
  if (bytes < 0 || bytes > 1e18 || !(unit.empty() || unit == "B" || unit == "iB"))
    refuse(text, "a number of bytes, such as 65536 or 256M");
  return static_cast<std::uint64_t>(bytes);
}

double parse_time(std::string_view text) {
  std::string_view unit = text;
  const auto number = take_number<double>(unit);
  if (number == 0.0 && unit.empty()) return 0;
  for (const auto& [name, ns] :
       {std::pair("ns", 1.0), {"us", 1e3}, {"µs", 1e3}, {"ms", 1e6}, {"s", 1e9}}) {
    if (number && unit == name && *number * ns < 9.2e18) return *number * ns;
  }
  refuse(text, "a time with its unit, such as 250us or 1.5s");
}

double parse_percentage(std::string_view text) {
  std::string_view unit = text;
  const auto number = take_number<double>(unit);
  // Only 0 may lack the sign, because a bare 5 could mean 5% or five times.
  if (!number || !std::isfinite(*number) || (unit != "%" && (*number != 0 || !unit.empty())))
    refuse(text, "a number with its unit, such as 5%");
  return *number / 100;
}

Speedup parse_speedup(std::string_view text) {
  if (const std::size_t equals = text.rfind('='); equals != std::string_view::npos && equals != 0) {
    std::string_view unit = text.substr(equals + 1);
    const double factor = take_number<double>(unit).value_or(0);
    if (factor > 0 && (unit.empty() || unit == "x"))
      return {std::string(text.substr(0, equals)), factor};
  }
  refuse(text, "a name and how many times as fast, such as solve=2");
}

SuppliedCeiling parse_ceiling(std::string_view text) {
  if (const std::size_t equals = text.rfind('='); equals != std::string_view::npos) {
    const std::size_t name = text.rfind(':', equals) + 1;  // 0 without a colon
    const Resource resource = parse_resource(text.substr(name, equals - name));
    std::string_view unit = text.substr(equals + 1);
    const double number = take_number<double>(unit).value_or(-1);
    const double rate = number * take_prefix(unit, "kMGTP", 1000);
    const bool has_its_unit =
        unit.empty() || (is_memory(resource) ? unit == "B/s" : unit == "FLOP/s" || unit == "FLOPS");
    if (has_its_unit && (rate == 0 || core::is_rate(rate)))
      return {resource, rate, std::string(text.substr(0, name == 0 ? 0 : name - 1))};
  }
  refuse(text, "a resource and its FLOPs or bytes a second, such as fp32=60T or dram=3.2TB/s");
}

Device parse_device(std::string_view text) {
  const std::size_t colon = text.find(':');
  std::string_view rest = text.substr(colon + 1);
  const auto index = take_number<std::uint64_t>(rest);
  if (colon == std::string_view::npos || colon == 0 || !index || !rest.empty())
    refuse(text, "a backend and an index, such as cuda:0");
  Device device;
  device.backend = text.substr(0, colon);
  device.index = *index;
  return device;
}

void check_backend_name(std::string_view name) {
  parse_choice("backend", name, {"cuda", "opencl", "rocm", "external", "none"});
}

std::vector<Diagnostic> ignored_variables() {
  std::vector<Diagnostic> notes;
  for (const auto& [variable, known] : {std::pair("GPUPROF_CLOCK", "monotonic"),
                                        {"GPUPROF_NVTX", "off"},
                                        {"GPUPROF_OPENCL_LAYER", "off"}}) {
    const char* set = secure_getenv(variable);
    const std::string_view value = set != nullptr ? set : "";
    if (value.empty() || value == known || (value == "on" && std::string_view(known) == "off"))
      continue;
    notes.push_back({"variable_ignored", Severity::info, "core",
                     std::string(variable) + " is " + json_string(value) + ", which has no effect.",
                     std::string("Set it to ") + known + ", or unset it."});
  }
  return notes;
}

}  // namespace gpuprof::options

gpuprof::Format gpuprof::parse_format(std::string_view name) {
  return static_cast<Format>(options::parse_choice("format", name, {"table", "csv", "json"}));
}

gpuprof::TimeUnit gpuprof::parse_time_unit(std::string_view name) {
  return static_cast<TimeUnit>(
      options::parse_choice("time unit", name, {"auto", "col", "s", "ms", "us", "ns"}));
}
