#include <gpuprof/gpuprof.hpp>

#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/commands.hpp"
#include "report/escape.hpp"

namespace {

constexpr int bad_usage_or_input = 2;

int fail(std::string_view message) {
  std::cerr << "gpuprof: " << gpuprof::report::printable(message) << '\n';
  return bad_usage_or_input;
}

int run(int argc, char** argv) {
  using namespace gpuprof;
  CLI::App app("Reports on GPU profiles that were saved with gpuprof::Profile::save.", "gpuprof");
  app.set_version_flag("--version", std::string("gpuprof ") + version());
  app.require_subcommand(0, 1);

  cli::ReportRequest request;
  CLI::App& report = *app.add_subcommand("report", "Print one view of one or more captures");
  report.add_option("FILE", request.files, "Captures to add up; - is standard input")->required();
  report.add_option("--view", request.view, "summary (default), gpu-trace, api-trace or scopes");
  report.add_option("--format", request.format, "table (default), csv or json");
  report.add_option("-u,--normalized-time-unit", request.time_unit,
                    "auto (default), col, s, ms, us or ns");
  report.add_option("--demangling", request.demangling, "Demangle kernel names (default: on)")
      ->check(CLI::IsMember({"on", "off"}));
  report.callback([&] { cli::print_report(request, std::cout); });

  std::string doctor_format = "table";
  CLI::App& doctor =
      *app.add_subcommand("doctor", "List backends and devices, and how to get missing ones");
  doctor.add_option("--format", doctor_format, "table (default) or json")
      ->check(CLI::IsMember({"table", "json"}));
  doctor.callback([&] { cli::print_doctor(parse_format(doctor_format), std::cout); });

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    return fail(std::string(error.what()) + " (see gpuprof --help)");
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return bad_usage_or_input;
  }
  return std::cout.flush() ? 0 : fail("cannot write to standard output");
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
