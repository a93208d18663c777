#include "core/inject/run/settings.hpp"

#include <gpuprof/error.hpp>

#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <sstream>

#include "base/pattern.hpp"
#include "core/inject/environment.hpp"
#include "core/record/host_clock.hpp"
#include "core/record/session/file_names.hpp"

namespace gpuprof::run {
namespace {

constexpr std::array all_variables{
    variable::output,          variable::force_overwrite, variable::from_start,
    variable::timeout,         variable::keep_last,       variable::summary_only,
    variable::unified_memory,  variable::print,           variable::format,
    variable::time_unit,       variable::demangling,      variable::log_file,
    variable::quiet,           variable::metrics,         variable::metric_kernels,
    variable::metric_launches, variable::single_pass,     variable::sampled,
    variable::sample_interval};
constexpr const char* run_variable = "GPUPROF_RUN";

bool parse_switch(const std::string& text) {
  if (text == "on" || text == "1") return true;
  if (text == "off" || text == "0") return false;
  throw Error("\"" + text + "\" is neither on nor off");
}

std::chrono::milliseconds parse_seconds(const std::string& text) {
  double seconds = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seconds);
  if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(seconds) ||
      seconds < 0 || seconds > 1e9) {
    throw Error("\"" + text + "\" is not a number of seconds");
  }
  return std::chrono::milliseconds(std::llround(std::ceil(seconds * 1000)));
}

std::uint64_t parse_count(const std::string& text) {
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc{} || end != text.data() + text.size())
    throw Error("\"" + text + "\" is not a whole number");
  return count;
}

std::chrono::microseconds parse_interval(const std::string& text) {
  const std::uint64_t count = parse_count(text);
  if (count < 10 || count > 1'000'000)
    throw Error(text + " is not from 10 to 1000000 microseconds");
  return std::chrono::microseconds(count);
}

std::vector<Section> parse_sections(const std::string& text) {
  std::vector<Section> sections;
  std::istringstream list(text);
  for (std::string name; std::getline(list, name, ',');) {
    std::erase(name, ' ');
    const bool per_device = name == "summary-per-gpu";
    const bool gpu_alone = name == "gpu-summary" || per_device;
    const bool api_alone = name == "api-summary";
    sections.push_back({gpu_alone || api_alone ? View::summary : parse_view(name), !api_alone,
                        !gpu_alone, per_device});
  }
  return sections;
}

}  // namespace

Settings Settings::from(const Variables& variables) {
  const auto read = [&](const char* name, auto& value, auto parse) {
    const auto given = variables.find(name);
    try {
      if (given != variables.end()) value = parse(given->second);
    } catch (const Error& error) {
      throw Error(std::string(name) + ": " + error.what());
    }
  };
  Settings settings;
  read(variable::output, settings.output, session::absolute_pattern);
  read(variable::force_overwrite, settings.force_overwrite, parse_switch);
  read(variable::from_start, settings.from_start, parse_switch);
  read(variable::timeout, settings.timeout, parse_seconds);
  read(variable::keep_last, settings.options.keep_last, parse_seconds);

  read(variable::unified_memory, settings.options.unified_memory, parse_switch);
  CounterOptions& counters = settings.options.counters;
  read(variable::metrics, counters.metrics, listed_in);
  read(variable::metric_kernels, counters.kernels, listed_in);
  read(variable::metric_launches, counters.max_launches, parse_count);
  read(variable::single_pass, counters.single_pass, parse_switch);
  read(variable::sample_interval, counters.sample_interval, parse_interval);
  read(variable::sampled, counters.sampled, [&](const std::string& text) {
    if (!counters.metrics.empty()) throw Error("the hardware cannot sample while it reads metrics");
    return listed_in(text);
  });
  read(variable::summary_only, settings.options.summary_only, [&](const std::string& text) {
    if (parse_switch(text) && !(counters.metrics.empty() && counters.sampled.empty()))
      throw Error("counters need single events");
    return parse_switch(text);
  });
  read(variable::print, settings.sections, parse_sections);
  read(variable::format, settings.format, parse_format);
  read(variable::time_unit, settings.report.time_unit, parse_time_unit);
  read(variable::demangling, settings.report.demangle, parse_switch);
  read(variable::quiet, settings.quiet, parse_switch);
  read(variable::log_file, settings.log_file, [](const std::string& pattern) {
    return pattern == "%1" || pattern == "%2" ? pattern : session::absolute_pattern(pattern);
  });
  if (settings.timeout && settings.timeout->count() == 0) settings.timeout.reset();
  return settings;
}

bool Settings::prints_events() const {
  return std::ranges::any_of(sections, [](const Section& section) {
    return section.view != View::summary && section.view != View::scopes &&
           section.view != View::ranks;
  });
}

Variables variables_in_environment() {
  Variables found;
  for (const char* name : all_variables) {
    if (const char* value = secure_getenv(name); value != nullptr && *value != 0)
      found[name] = value;
  }
  return found;
}

void set_environment(const Variables& variables) {
  for (const char* name : all_variables) {
    if (const auto given = variables.find(name); given != variables.end()) {
      setenv(name, given->second.c_str(), 1);
    } else {
      unsetenv(name);
    }
  }
}

std::vector<std::string> inject(const std::string& library) {
  std::vector<std::string> missing;
  if (library.empty()) return missing;
  if (core::other_cuda_tool().empty()) core::offer_as_tool(core::cuda_tool_variable, library);
  const auto offer = [&](const char* name, auto&& how) {
    const std::string module = library.substr(0, library.rfind('/') + 1) + name;
    access(module.c_str(), R_OK) == 0 ? void(how(module)) : missing.push_back(module);
  };
#ifdef GPUPROF_WITH_OPENCL
  offer("libgpuprof_icd.so",
        [](const std::string& module) { core::offer_in_list("OCL_ICD_FILENAMES", module); });
#endif
  offer("libgpuprof_hsa.so", core::offer_as_hsa_tool);
  return missing;
}

RunIdentity RunIdentity::begin(std::string folder) {
  RunIdentity run{std::to_string(getpid()) + "-" + std::to_string(read_clock_ns(CLOCK_REALTIME)),
                  getpid(), std::move(folder)};
  setenv(run_variable, (run.id + ":" + run.folder).c_str(), 1);
  return run;
}

std::optional<RunIdentity> RunIdentity::inherited() {
  const char* value = secure_getenv(run_variable);
  const std::string text = value != nullptr ? value : "";
  const std::size_t colon = text.find(':');
  if (colon == std::string::npos) return std::nullopt;
  return RunIdentity{text.substr(0, colon), std::atol(text.c_str()), text.substr(colon + 1)};
}

}  // namespace gpuprof::run
