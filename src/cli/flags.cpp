// The command line. This is the only file that includes CLI11, which is slow to compile.
#include <gpuprof/gpuprof.hpp>

#include <CLI/CLI.hpp>
#include <iostream>

#include "base/escape.hpp"
#include "cli/commands.hpp"
#include "report/view_table.hpp"

namespace gpuprof::cli {
namespace {

/// For two flags of one option, such as --csv and --json. Release 0.4's `gpuprof run` accepted
/// both.
void report_contradiction(options::Place place, const std::string& loser,
                          const std::string& winner) {
  const std::string message = loser + " and " + winner + " contradict each other";
  if (place != options::in_run) throw Error(message + ": pass only one");
  fail(message + ", so " + loser + " is ignored", 0);
}

/// Adds the flags that the table of options has for this command.
void add_options(CLI::App& command, options::Place place, options::Given& given) {
  given.spelling = options::Spelling::flag;
  for (const options::Option& option : options::all()) {
    if ((option.places & place) == 0) continue;
    const auto latest = std::make_shared<std::pair<const options::Flag*, std::string>>();
    for (const options::Flag& flag : option.flags) {
      const auto add = [&given, &option, &flag, latest, place](const std::string& text) {
        const auto [earlier, earlier_text] = std::exchange(*latest, {&flag, text});
        if (option.repeat == options::Repeat::replaces && earlier != nullptr && earlier != &flag &&
            earlier_text != text)
          report_contradiction(place, earlier->names, flag.names);
        given.add(option, text);
      };
      const std::string help = flag.help != nullptr ? flag.help : option.help;
      if (flag.fixed_value != nullptr) {
        command.add_flag_callback(
            flag.names, [add, &flag] { add(flag.fixed_value); }, help);
      } else {
        command.add_option_function<std::string>(flag.names, add, help)
            ->type_name(option.value_name)
            ->trigger_on_parse();
      }
    }
  }
}

void add_print_flags(CLI::App& command, options::Given& given) {
  for (const run::Section& section : run::all_sections()) {
    const report::ViewInfo& view = report::info_on(section.view);
    std::string names = "--print-" + std::string(section.name);
    if (view.name == section.name && view.nvprof_flag != nullptr)
      names.append(",").append(view.nvprof_flag);
    const auto add = [&given, name = section.name] {
      given.add(options::find("print"), std::string(name));
    };
    command.add_flag_callback(names, add, section.help)
        ->group("Reports to print (default: the summary)");
  }
}

CLI::App& add_report(CLI::App& app, ReportRequest& request) {
  CLI::App& command =
      *app.add_subcommand("report", "Print one view of captures, or of other profilers' traces");
  std::string footer = "Views:\n";
  for (const report::ViewInfo& view : report::all_views()) {
    // The colon stays where newer versions of CLI11 squeeze the spaces out.
    std::string line = "  " + std::string(view.name) + ":";
    line.resize(std::max<std::size_t>(line.size() + 1, 18), ' ');
    footer += line + view.help + "\n";
  }
  command.footer(footer +
                 "\nIt also reads the traces of Nsight Systems (SQLite), PyTorch, rocprofv3,\n"
                 "nvprof and COMPUTE_PROFILE, gzipped or not.");
  command.add_option("FILE", request.files, "Files to add up; - is standard input")->required();
  command.add_option("--view", request.view, "One of the views below (default: summary)");
  add_options(command, options::in_report, request.given);
  return command;
}

CLI::App& add_export(CLI::App& app, ExportRequest& request) {
  CLI::App& command = *app.add_subcommand(
      "export", "Write captures or traces as an HTML report, or for another viewer");
  command.add_option("FILE", request.files, "As for report; processes are shown side by side")
      ->required();
  command.add_option(
      "--to", request.format,
      names_in(export_formats()) + " (default: by the ending of OUT); svg is the roofline");
  command
      .add_option("-o,--output", request.output,
                  "The file, or for ctf the folder; - is standard output")
      ->type_name("OUT")
      ->required();
  add_options(command, options::in_export, request.given);
  return command;
}

CLI::App& add_diff(CLI::App& app, DiffRequest& request) {
  CLI::App& command = *app.add_subcommand(
      "diff", "Compare two captures, traces or benchmark files, and fail on a regression");
  command.footer("Exit status: 0 passed, 1 a regression, 2 bad usage or input, 3 cannot tell.");
  command.add_option("BASE", request.base, "A file, or a folder of repeated runs")->required();
  command.add_option("NEW", request.current, "The same; - is standard input")->required();
  add_options(command, options::in_diff, request.given);
  CLI::Option* format =
      command.add_option("--format", request.format, "table (default), json, markdown or html")
          ->check(CLI::IsMember({"table", "json", "markdown", "html"}));
  command
      .add_flag_callback(
          "--json", [&request] { request.format = "json"; }, "Print JSON")
      ->excludes(format);
  return command;
}

CLI::App& add_peaks(CLI::App& app, PeaksRequest& request) {
  CLI::App& peaks = *app.add_subcommand(
      "peaks", "Measure each device's FLOP/s and bandwidths, and keep them for rooflines");
  peaks.add_option("--device", request.device, "Such as cuda:0, opencl, or a name with * in it");
  peaks.add_flag("--refresh", request.refresh, "Measure again, although they are cached");
  peaks
      .add_option("--set", request.supplied,
                  "Keep a ceiling of your own, such as dram=3.2T; 0 takes it back")
      ->type_name("RESOURCE=RATE")
      ->allow_extra_args(false);
  peaks.add_option("--format", request.format, "table (default) or json")
      ->check(CLI::IsMember({"table", "json"}));
  return peaks;
}

/// Replayed kernels have no times for a summary to show.
std::string default_views(const CounterOptions& counters) {
  if (counters.pc_sampling) return "summary,source";
  std::string views;
  bool has_others = false;
  for (const std::string& name : counters.metrics) {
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
  CLI::App app(
      "Profiles a program and its children: gpuprof run [FLAG...] [--] PROGRAM [ARGUMENT...]",
      "gpuprof run");
  app.set_version_flag("-V,--version", std::string("gpuprof ") + version());
  app.footer("File names may hold %p (process), %h (host), %q{VARIABLE} and %%.");
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);

  std::string import;
  const CLI::Option* imports =
      app.add_option("-i,--import-profile", import,
                     "Report on saved captures or traces instead of running a program")
          ->type_name("FILE...");
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): CLI11 owns its copy of each callback
  add_options(app, options::in_run, request.given);
  add_print_flags(app, request.given);
  const CLI::Option* query =
      app.add_flag("--query-metrics")->description("List the sets and metrics, and exit");
  std::string chip;
  app.add_option("--chip", chip, "List those of a chip such as GH100, which needs no GPU")
      ->type_name("NAME");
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
  if (!request.given.has("print") && !request.given.has("output")) {
    request.given.add(options::find("print"),
                      default_views(request.given.values().options.counters));
  }
  request.settings = run::Settings::from(request.given);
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

bool is_subcommand(std::string_view word) {
  constexpr std::array names{"run", "report", "export", "diff", "peaks", "doctor"};
  return std::ranges::count(names, word) != 0;
}

int run_subcommand(const std::vector<std::string>& arguments) {
  CLI::App app("Profiles CUDA, OpenCL and HIP programs, and reports on saved profiles.", "gpuprof");
  app.set_version_flag("-V,--version", std::string("gpuprof ") + version());
  app.require_subcommand(0, 1);

  app.add_subcommand("run", "Profile a program, with nvprof's flags (see gpuprof run --help)");

  ReportRequest request;
  add_report(app, request).callback([&] { print_report(request, std::cout); });

  ExportRequest exported;
  add_export(app, exported).callback([&] { export_files(exported, std::cout, std::cerr); });

  int status = 0;
  DiffRequest sides;
  add_diff(app, sides).callback([&] { status = print_diff(sides, std::cout); });

  PeaksRequest devices;
  add_peaks(app, devices).callback([&] { status = print_peaks(devices, std::cout); });

  std::string doctor_format = "table";
  CLI::App& doctor =
      *app.add_subcommand("doctor", "List backends and devices, and how to get missing ones");
  doctor.add_option("--format", doctor_format, "table (default) or json")
      ->check(CLI::IsMember({"table", "json"}));
  bool self_test = false;
  doctor.add_flag("--self-test", self_test,
                  "Run known work on every device, and check its records; exits 1 on a failure");
  doctor.callback(
      [&] { status = print_doctor(parse_format(doctor_format), self_test, std::cout); });

  try {
    app.parse(std::vector(arguments.rbegin(), arguments.rend()));  // which takes them from the back
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    if (app.get_subcommands().empty()) {
      const std::string first = arguments.empty() ? "" : arguments[0];
      std::string hint = hint_if_file(first);
      if (hint.empty())
        hint = ". To profile that program, type: gpuprof run " + first +
               (arguments.size() > 1 ? " ..." : "");
      throw Error("there is no command named " + json_string(first) + hint);
    }
    throw Error(std::string(error.what()) + " (see gpuprof " +
                app.get_subcommands()[0]->get_name() + " --help)");
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return bad_usage_or_input;
  }
  if (!std::cout.flush()) throw Error("cannot write to standard output");
  return status;
}

}  // namespace gpuprof::cli
