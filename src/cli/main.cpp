#include <gpuprof/gpuprof.hpp>

#include <CLI/CLI.hpp>
#include <iostream>

#include "base/escape.hpp"
#include "cli/commands.hpp"
#include "cli/inputs.hpp"

// Tells the library, which the variables of a run would otherwise set recording.
extern "C" GPUPROF_API const int gpuprof_detail_is_command = 1;

int gpuprof::cli::fail(std::string_view message, int status) {
  std::cerr << "gpuprof: " << printable(message) << '\n';
  return status;
}

namespace {

using gpuprof::cli::bad_usage_or_input;

int fail(std::string_view message) {
  return gpuprof::cli::fail(message, bad_usage_or_input);
}

/// The word run may be left out, as from nvprof's command lines.
bool implies_run(std::string_view first) {
  const bool about_us = first == "-h" || first == "--help" || first == "-V" || first == "--version";
  return !about_us && (first.starts_with('-') || first.find('/') != std::string_view::npos);
}

CLI::App& add_report(CLI::App& app, gpuprof::cli::ReportRequest& request) {
  CLI::App& report =
      *app.add_subcommand("report", "Print one view of captures, or of other profilers' traces");
  report.footer(
      "It also reads Nsight Systems' SQLite, PyTorch's JSON, rocprofv3's JSON and CSV,\nnvprof's "
      "CSV and COMPUTE_PROFILE logs, gzipped or not.");
  report.add_option("FILE", request.files, "Files to add up; - is standard input")->required();
  report.add_option("--view", request.view,
                    "summary (default), gpu-trace, api-trace, scopes, critical-path, gaps, "
                    "advice,\nroofline, top-down, counters, samples, ranks or estimate");
  report.add_option("--format", request.format, "table (default), csv or json");
  report.add_option("-u,--normalized-time-unit", request.time_unit,
                    "auto (default), col, s, ms, us or ns");
  report.add_option("--demangling", request.demangling, "Demangle kernel names (default: on)")
      ->check(CLI::IsMember({"on", "off"}));
  report.add_option("--scope", request.scope,
                    "Explain only this scope: a name or a/b, in which * is any text");
  report.add_option("--pass", request.scope_call, "Only this pass through the scope, from 1")
      ->check(CLI::Range(1, 1 << 30));
  report
      .add_option("--what-if", request.what_if,
                  "Predict the time if a kernel or scope were FACTOR times as fast")
      ->type_name("NAME=FACTOR")
      ->allow_extra_args(false);
  report
      .add_option("--ceiling", request.ceilings,
                  "A roof of your own, such as dram=3.2T or cuda:1:fp32=60T")
      ->type_name("[DEVICE:]RESOURCE=RATE")
      ->allow_extra_args(false);
  report
      .add_option("--top", request.top, "Rows of each table that explains (default: 10); 0 for all")
      ->check(CLI::Range(0, 1 << 30));
  return report;
}

CLI::App& add_export(CLI::App& app, gpuprof::cli::ExportRequest& request) {
  CLI::App& command = *app.add_subcommand(
      "export", "Write captures or traces as an HTML report, or for another viewer");
  gpuprof::ExportOptions& options = request.options;
  command.add_option("FILE", request.files, "As for report; processes are shown side by side")
      ->required();
  command
      .add_option("--to", request.format,
                  "The format (default: by the ending of OUT); svg is the roofline")
      ->check(CLI::IsMember({"html", "perfetto", "chrome", "ctf", "nvvp", "sqlite", "svg"}));
  command
      .add_option("-o,--output", request.output,
                  "The file, or for ctf the folder; - is standard output")
      ->type_name("OUT")
      ->required();
  command.add_option("--start", request.start,
                     "Leave out what ends before this time, such as 1.5ms");
  command.add_option("--end", request.end, "Leave out what starts after this time");
  command.add_option("--scope", options.scope,
                     "Only this scope: a name or a/b, in which * is any text");
  command.add_option("--pass", options.scope_call, "Only this pass through the scope, from 1")
      ->check(CLI::Range(1, 1 << 30));
  command.add_option("--demangling", request.demangling, "Demangle kernel names (default: on)")
      ->check(CLI::IsMember({"on", "off"}));
  command.add_option("--title", options.title, "Of the page (default: the file's name)");
  command
      .add_option("--max-events", options.max_events,
                  "With more, the page's timeline is coarser (default: 2000000)")
      ->check(CLI::Range(1, 10'000'000));
  command.add_option("--ceiling", request.ceilings, "A roof of your own, as for report")
      ->type_name("[DEVICE:]RESOURCE=RATE")
      ->allow_extra_args(false);
  command.add_flag("--hta", options.for_hta,
                   "Name launches and copies as HolisticTraceAnalysis needs");
  command.add_flag("-q,--quiet", request.quiet, "Show no progress");
  return command;
}

CLI::App& add_diff(CLI::App& app, gpuprof::cli::DiffRequest& request) {
  CLI::App& diff = *app.add_subcommand(
      "diff", "Compare two captures, traces or benchmark files, and fail on a regression");
  diff.footer("Exit status: 0 passed, 1 a regression, 2 bad usage or input, 3 cannot tell.");
  diff.add_option("BASE", request.base, "A file, or a folder of repeated runs")->required();
  diff.add_option("NEW", request.current, "The same; - is standard input")->required();
  diff.add_option("--fail-over", request.fail_over,
                  "How much slower a row may be: 5% (default), or off");
  diff.add_option("--fail-on", request.fail_on, "Counts that must not grow; counts is all three")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember({"launches", "bytes", "syncs", "counts"}));
  diff.add_option("--only", request.only, "Compare the rows of this name, in which * is any text")
      ->allow_extra_args(false);
  diff.add_option("--ignore", request.ignore, "Leave out the rows of this name")
      ->allow_extra_args(false);
  diff.add_option("--ignore-under", request.ignore_under,
                  "A row may always grow by this time (default: 100ns)");
  diff.add_option("--run-noise", request.run_noise,
                  "How far unchanged runs may differ, such as 2% (default: by the kind of device)");
  diff.add_option("--format", request.format, "table (default), json or markdown")
      ->check(CLI::IsMember({"table", "json", "markdown"}));
  return diff;
}

CLI::App& add_peaks(CLI::App& app, gpuprof::cli::PeaksRequest& request) {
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

int run(int argc, char** argv) {
  using namespace gpuprof;
  std::vector<std::string> words(argv + std::min(argc, 1), argv + argc);
  if (!words.empty() && words[0] == "help") {
    words.erase(words.begin());
    words.resize(words.empty() || implies_run(words[0]) ? 0 : 1);
    words.emplace_back("--help");
  }
  const std::string first = words.empty() ? "" : words[0];
  if (first == "run" || implies_run(first))
    return cli::run_command({words.begin() + (first == "run" ? 1 : 0), words.end()},
                            first == "run");

  CLI::App app("Profiles CUDA, OpenCL and HIP programs, and reports on saved profiles.", "gpuprof");
  app.set_version_flag("-V,--version", std::string("gpuprof ") + version());
  app.require_subcommand(0, 1);

  app.add_subcommand("run", "Profile a program, with nvprof's flags (see gpuprof run --help)");

  cli::ReportRequest request;
  add_report(app, request).callback([&] { cli::print_report(request, std::cout); });

  cli::ExportRequest exported;
  add_export(app, exported).callback([&] { cli::export_files(exported, std::cout, std::cerr); });

  int status = 0;
  cli::DiffRequest sides;
  add_diff(app, sides).callback([&] { status = cli::print_diff(sides, std::cout); });

  cli::PeaksRequest devices;
  add_peaks(app, devices).callback([&] { status = cli::print_peaks(devices, std::cout); });

  std::string doctor_format = "table";
  CLI::App& doctor =
      *app.add_subcommand("doctor", "List backends and devices, and how to get missing ones");
  doctor.add_option("--format", doctor_format, "table (default) or json")
      ->check(CLI::IsMember({"table", "json"}));
  bool self_test = false;
  doctor.add_flag("--self-test", self_test,
                  "Run known work on every device, and check its records; exits 1 on a failure");
  doctor.callback(
      [&] { status = cli::print_doctor(parse_format(doctor_format), self_test, std::cout); });

  try {
    app.parse(std::vector(words.rbegin(), words.rend()));  // which takes them from the back
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    if (app.get_subcommands().empty()) {
      std::string hint = cli::hint_if_capture(first);
      if (hint.empty())
        hint = ". To profile that program, type: gpuprof run " + first + (argc > 2 ? " ..." : "");
      return fail("there is no command named " + json_string(first) + hint);
    }
    return fail(std::string(error.what()) + " (see gpuprof " +
                app.get_subcommands()[0]->get_name() + " --help)");
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return bad_usage_or_input;
  }
  return std::cout.flush() ? status : fail("cannot write to standard output");
}

}  // namespace

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    return fail(error.what());
  }
}
