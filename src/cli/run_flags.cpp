#include "cli/run_flags.hpp"

#include <gpuprof/gpuprof.hpp>

#include <CLI/CLI.hpp>
#include <iostream>

#include "base/pattern.hpp"
#include "cli/commands.hpp"

namespace gpuprof::cli {
namespace {

namespace variable = run::variable;

/// What to do without a flag of nvprof's, by how its name starts.
const char* alternative_to(std::string_view flag) {
  constexpr const char* counters =
      "Choose counters with --metrics, from those that --query-metrics lists.";
  constexpr const char* source = "Nsight Compute gives figures for lines of source.";
  constexpr const char* host =
      "Sample the host with `perf record`, or mark it with NVTX ranges and add --print-scopes.";
  constexpr const char* directives =
      "Their kernels and copies appear in the summary like any others.";
  constexpr const char* automatic =
      "Leave it out: gpuprof sizes its buffers itself, and counts what it drops.";
  constexpr const char* naming = "Name threads with nvtxNameOsThread, and files with %q{VARIABLE}.";

  constexpr const char* topology = "Use `nvidia-smi topo -m`.";
  const std::vector<std::pair<std::string_view, const char*>> known{

      {"-e", counters},
      {"-a", "Try --metrics roofline,top_down."},

      {"--event", counters},
      {"--query-", counters},
      {"--analysis-metrics", "Try --metrics roofline,top_down."},
      {"--aggregate-mode", counters},
      {"--replay-mode", "Kernels are replayed one by one, or with --single-pass not at all."},
      {"--skip-kernel-replay", counters},

      {"--source-level", source},
      {"--pc-sampling", source},
      {"--continuous-sampling", "Try --sample activity."},
      {"--devices", "Choose devices with CUDA_VISIBLE_DEVICES, or add --print-summary-per-gpu."},
      {"--cpu-", host},
      {"--openacc", directives},
      {"--openmp", directives},
      {"--print-openacc", directives},
      {"--print-openmp", directives},
      {"--device-", automatic},
      {"--profiling-semaphore", automatic},
      {"--context-name", naming},
      {"--stream-name", naming},
      {"--process-name", naming},

      {"--print-dependency",
       "Save with -o, and run `gpuprof report --view critical-path --top 0`."},
      {"--kernel-latency", "--print-gaps gives the latencies of launches."},
      {"--print-nvlink", topology},
      {"--print-pci", topology},
      {"--system-profiling", "Use `nvidia-smi dmon` for clocks, power and temperature."},
      {"--annotate-mpi",
       "Each rank writes its own file; compare them with `gpuprof report --view ranks`."},
      {"--profile-all-processes",
       "Child processes are always profiled: start the others from one script under gpuprof run."},
      {"--profile-api-trace",
       "API calls are always recorded; --print-gpu-summary leaves them out of the report."},
      {"--trace",
       "Everything is recorded; choose with --print-gpu-summary or --print-api-summary."},
      {"--track-memory", "Allocations are always recorded; --print-scopes shows their peaks."}};
  const auto found =
      std::ranges::find_if(known, [&](const auto& entry) { return flag.starts_with(entry.first); });
  return found != known.end()
             ? found->second
             : "See `gpuprof run --help`. A program's own flags go after its name.";
}

/// Replayed kernels have no times for a summary to show.
std::string default_views(const std::string& metrics) {
  std::string views;
  bool has_others = false;
  for (const std::string& name : listed_in(metrics)) {
    const bool has_view = name == "roofline" || name == "top_down";
    if (has_view) views += name == "roofline" ? "roofline," : "top-down,";
    has_others = has_others || !has_view;
  }
  if (has_others) views += "counters,";
  return views.empty() ? "summary" : views.substr(0, views.size() - 1);
}

/// Where the program's own arguments start. CLI11 must not see those: it would reinterpret some.
std::size_t end_of_flags(const CLI::App& app, const std::vector<std::string>& arguments) {
  std::size_t next = 0;
  while (next < arguments.size() && arguments[next].starts_with('-') &&
         arguments[next].size() > 1 && arguments[next] != "--") {
    const std::string& word = arguments[next++];
    const bool is_long = word.starts_with("--");
    for (std::size_t letter = 1; letter < word.size(); ++letter) {
      const std::string name =
          is_long ? word.substr(0, word.find('=')) : std::string{'-', word[letter]};
      const CLI::Option* option = app.get_option_no_throw(name);
      if (option == nullptr) throw Error("there is no flag " + name + ". " + alternative_to(name));
      const bool takes_value = option->get_items_expected_min() > 0;
      if (takes_value && (is_long ? name == word : letter + 1 == word.size())) ++next;
      if (takes_value || is_long) break;
    }
  }
  return std::min(next, arguments.size());
}

}  // namespace

std::optional<RunRequest> parse_run_flags(const std::vector<std::string>& arguments) {
  RunRequest request;
  run::Variables& variables = request.variables;
  std::map<std::string, std::string> flag_of;
  CLI::App app(
      "Profiles a program and its children: gpuprof run [FLAG...] [--] PROGRAM [ARGUMENT...]",
      "gpuprof run");
  app.set_version_flag("-V,--version", std::string("gpuprof ") + version());
  app.footer("File names may hold %p (process), %h (host), %q{VARIABLE} and %%.");
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);

  const auto value = [&](const std::string& names, const char* name, const char* type,
                         const char* help) {
    flag_of[name] = names.substr(names.find("--"));
    app.add_option_function<std::string>(
           names, [&, name](const std::string& text) { variables[name] = text; }, help)
        ->type_name(type);
  };
  const auto flag = [&](const std::string& names, const char* name, const char* meaning,
                        const char* help) {
    flag_of[name] = names.substr(names.find("--"));
    app.add_flag_callback(
        names, [&, name, meaning] { variables[name] = meaning; }, help);
  };
  const auto append = [&](const char* name, const std::string& text) {
    std::string& list = variables[name];
    list.append(list.empty() ? "" : ",").append(text);
  };
  const auto section = [&](const char* names, const char* view, const char* help) {
    app.add_flag_callback(
        names, [&, view] { append(variable::print, view); }, help);
  };
  const auto list = [&](const std::string& names, const char* name, const char* help) {
    flag_of[name] = names.substr(names.find("--"));
    app.add_option_function<std::string>(
           names, [&, name](const std::string& text) { append(name, text); }, help)
        ->type_name("NAME,...")
        ->trigger_on_parse();
  };

  value("-o,--export-profile", variable::output, "FILE",
        "Stream the capture to FILE, and print nothing unasked");
  flag("-f,--force-overwrite", variable::force_overwrite, "on", "Overwrite existing captures");
  std::string import;
  const CLI::Option* imports =
      app.add_option("-i,--import-profile", import,
                     "Report on saved captures or traces instead of running a program")
          ->type_name("FILE...");
  value("--profile-from-start", variable::from_start, "on|off",
        "With off, record only between profile_start or cu[da]ProfilerStart and the stop");
  value("-t,--timeout", variable::timeout, "SECONDS",
        "End the program this long after it starts CUDA, OpenCL or HIP");
  flag("--summary-only", variable::summary_only, "on", "Keep totals and no single events");
  value("--keep-last", variable::keep_last, "SECONDS", "Keep only the latest events");
  section("--print-gpu-trace", "gpu-trace", "List every kernel and transfer");
  section("--print-api-trace", "api-trace", "List every API call");
  section("-s,--print-summary", "summary", "Print the summary (the default)");
  section("--print-gpu-summary", "gpu-summary", "Print its device half");
  section("--print-api-summary", "api-summary", "Print its API half");
  section("--print-summary-per-gpu", "summary-per-gpu", "Print the device half for each device");
  section("--print-scopes", "scopes", "Print the tree of scopes and NVTX ranges");
  section("--dependency-analysis,--print-critical-path", "critical-path",
          "Print what bounded the run");
  section("--print-gaps", "gaps", "Print when and why each device was idle");
  section("--print-advice", "advice", "Print what to change, by the time at stake");
  list("-m,--metrics", variable::metrics,
       "Read these counters or sets over each CUDA kernel, which is replayed");
  list("--kernels", variable::metric_kernels, "Only over these kernels; * is any text");
  value("--launch-count", variable::metric_launches, "N", "Only over the first N launches of each");
  flag("--single-pass", variable::single_pass, "on", "Refuse metrics that need a replay");
  list("--sample", variable::sampled,
       "Sample these counters or sets, such as activity, beside the trace");
  value("--sample-interval", variable::sample_interval, "MICROSECONDS",
        "From 10 to 1000000 (default: 200)");
  const CLI::Option* query =
      app.add_flag("--query-metrics")->description("List the sets and metrics, and exit");
  std::string chip;
  app.add_option("--chip", chip, "List those of a chip such as GH100, which needs no GPU")
      ->type_name("NAME");
  section("--print-roofline", "roofline", "Print how far each kernel and scope is from its limit");
  section("--print-top-down", "top-down", "Print where each kernel's issue slots went");
  section("--print-counters", "counters", "Print the counters of each kernel and scope");
  section("--print-samples", "samples", "Print the counters over time");
  flag("--csv", variable::format, "csv", "Print CSV");
  flag("--json", variable::format, "json", "Print JSON, without banners");
  value("-u,--normalized-time-unit", variable::time_unit, "UNIT",
        "auto (default), col, s, ms, us or ns");
  value("--demangling", variable::demangling, "on|off", "Demangle kernel names (default: on)");
  value("--log-file", variable::log_file, "FILE",
        "Print there, and not to standard error; %1 is standard output");
  flag("--quiet", variable::quiet, "on", "Leave the banners out");
  std::string migrations = "per-process-device";
  app.add_option("--unified-memory-profiling", migrations, "Record migrations of managed memory")
      ->check(CLI::IsMember({"per-process-device", "off"}));
  app.add_flag("--profile-child-processes")->description("Always on");
  std::string concurrent = "on";
  app.add_option("--concurrent-kernels", concurrent, "Always on")
      ->check(CLI::IsMember({"on", "off"}));

  auto rest = arguments.begin() + static_cast<std::ptrdiff_t>(end_of_flags(app, arguments));
  try {
    app.parse(std::vector<std::string>(std::make_reverse_iterator(rest), arguments.rend()));
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw Error(std::string(error.what()) + " (see gpuprof run --help)");
  }
  if (concurrent == "off")
    throw Error(
        "gpuprof serialises kernels only for --metrics. Set CUDA_LAUNCH_BLOCKING=1 for that.");
  if (migrations == "off") variables[variable::unified_memory] = "off";
  if (!variables.contains(variable::print) && !variables.contains(variable::output)) {
    const auto metrics = variables.find(variable::metrics);
    variables[variable::print] = default_views(metrics != variables.end() ? metrics->second : "");
  }
  try {
    request.settings = run::Settings::from(variables);
  } catch (const Error& error) {
    const std::string message = error.what();
    const std::size_t colon = message.find(':');
    throw Error(flag_of[message.substr(0, colon)] + message.substr(colon));
  }

  if (query->count() != 0) {
    print_metrics(chip, request.settings.format, std::cout);
    return std::nullopt;
  }
  if (!chip.empty()) throw Error("--chip goes with --query-metrics");

  if (rest != arguments.end() && *rest == "--") ++rest;
  request.imports = imports->results();
  std::vector<std::string>& others = request.imports.empty() ? request.command : request.imports;
  others.insert(others.end(), rest, arguments.end());
  if (others.empty())
    throw Error("name a program to profile, or a capture to read with -i (see gpuprof run --help)");
  return request;
}

}  // namespace gpuprof::cli
