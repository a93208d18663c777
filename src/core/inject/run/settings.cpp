#include "core/inject/run/settings.hpp"

#include <gpuprof/error.hpp>

#include <unistd.h>

#include <algorithm>

#include "base/clock.hpp"
#include "core/inject/environment.hpp"
#include "core/record/session/backend_set.hpp"
#include "core/record/session/file_names.hpp"
#include "core/record/session/recorder.hpp"
#include "options/parsing.hpp"
#include "report/view_table.hpp"

namespace gpuprof::run {
namespace {

constexpr const char* run_variable = "GPUPROF_RUN";

bool is_for_runs(const options::Option& option) {
  return (option.places & options::in_run) != 0;
}

}  // namespace

std::vector<Section> all_sections() {
  std::vector<Section> sections;
  for (const report::ViewInfo& info : report::all_views())
    sections.push_back({info.name, info.help, info.view});
  sections.insert(
      std::ranges::find(sections, View::summary, &Section::view) + 1,
      {{.name = "gpu-summary", .help = "The summary's GPU activities", .api_calls = false},
       {.name = "api-summary", .help = "The summary's API calls", .gpu_activities = false},
       {.name = "summary-per-gpu",
        .help = "The summary's GPU activities, for each device",
        .api_calls = false,
        .per_device = true}});
  return sections;
}

Settings Settings::from(const options::Given& given) {
  Settings settings{given.values()};
  settings.spelling = given.spelling;
  settings.exit_timeout =
      given.has("stop_timeout") ? settings.options.stop_timeout : session::exit_wait_for_device;
  const auto check = [&](std::string_view key, auto&& step) {
    try {
      if (given.has(key)) step();
    } catch (const Error& error) {
      throw Error(options::find(key).name(given.spelling) + ": " + error.what());
    }
  };
  check("output", [&] { settings.output = session::absolute_pattern(settings.output); });
  check("log_file", [&] {
    if (settings.log_file != "%1" && settings.log_file != "%2")
      settings.log_file = session::absolute_pattern(settings.log_file);
  });
  std::vector<View> views;
  check("print", [&] {
    const std::vector<Section> known = all_sections();
    std::vector<std::string_view> names(known.size());
    std::ranges::transform(known, names.begin(), &Section::name);
    for (const std::string& name : settings.print) {
      settings.sections.push_back(known[options::parse_choice("view", name, names)]);
      views.push_back(settings.sections.back().view);
    }
  });
  const auto is_about_calls = [](const Section& section) {
    return section.view == View::api_trace || !section.gpu_activities;
  };
  if (!given.has("stacks") &&
      std::ranges::count(settings.sections, View::stacks, &Section::view) != 0)
    settings.options.stacks = Stacks::all;
  if (!given.has("pc_sampling") &&
      std::ranges::count(settings.sections, View::source, &Section::view) != 0)
    settings.options.counters.pc_sampling = true;
  if (!given.has("api_calls") && std::ranges::any_of(settings.sections, is_about_calls))
    settings.options.api_calls = ApiCalls::all;
  if (std::string problem = session::validate(settings.options); !problem.empty()) {
    problem.pop_back();  // its full stop
    throw Error(options::respell(problem, given.spelling));
  }
  report::check_options(views, given);
  return settings;
}

bool Settings::prints_events() const {
  return std::ranges::any_of(
      sections, [&](const Section& section) { return report::needs_events(section.view, report); });
}

Variables variables_in_environment() {
  return options::variables_in_environment(is_for_runs);
}

void set_environment(const Variables& variables) {
  for (const options::Option& option : options::all()) {
    const std::string name = option.name(options::Spelling::variable);
    if (const auto given = variables.find(name); given != variables.end()) {
      core::set_variable(name, given->second);
    } else if (is_for_runs(option)) {
      core::set_variable(name, std::nullopt);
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
  core::set_variable(run_variable, run.id + ":" + run.folder);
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
