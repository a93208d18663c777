#include <gpuprof/io.hpp>

#include <charconv>
#include <cmath>

#include "base/escape.hpp"
#include "cli/commands.hpp"

namespace gpuprof::cli {
namespace {

using Units = std::initializer_list<std::pair<std::string_view, double>>;

/// Only 0 may lack a unit: a bare 5 could mean 5% or five times.
double quantity(const char* flag, std::string_view text, Units units, const char* example) {
  double value = -1;
  const auto read = std::from_chars(text.begin(), text.end(), value);
  std::string_view unit(read.ptr, text.end());
  if (unit.starts_with(' ')) unit.remove_prefix(1);
  if (read.ec == std::errc() && std::isfinite(value) && value >= 0) {
    if (value == 0 && unit.empty()) return 0;
    for (const auto& [name, per_unit] : units) {
      if (unit == name) return value / per_unit;
    }
  }
  throw Error(std::string(flag) + " is " + json_string(text) +
              ", and must be a number with its unit, such as " + example);
}

DiffOptions options_of(const DiffRequest& request) {
  DiffOptions options{.fail_over = std::nullopt, .only = request.only, .ignore = request.ignore};
  if (request.fail_over != "off")
    options.fail_over = quantity("--fail-over", request.fail_over, {{"%", 100}}, "5%, or off");
  if (request.run_noise != "auto")
    options.run_noise = quantity("--run-noise", request.run_noise, {{"%", 100}}, "2%, or auto");
  options.ignore_under_ns =
      quantity("--ignore-under", request.ignore_under,
               {{"ns", 1}, {"us", 1e-3}, {"ms", 1e-6}, {"s", 1e-9}}, "200ns or 1us");
  for (const std::string& count : request.fail_on) {
    options.fail_on_launches |= count == "launches" || count == "counts";
    options.fail_on_bytes |= count == "bytes" || count == "counts";
    options.fail_on_synchronisations |= count == "syncs" || count == "counts";
  }
  return options;
}

}  // namespace

int print_diff(const DiffRequest& request, std::ostream& out) {
  const Diff found = io::diff_files(request.base, request.current, options_of(request));
  out << (request.format == "json"       ? found.json()
          : request.format == "markdown" ? found.markdown()
                                         : found.text());
  return found.exit_status();
}

}  // namespace gpuprof::cli
