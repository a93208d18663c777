// The subcommands. They throw gpuprof::Error for bad usage or input.
#pragma once

#include <gpuprof/exports.hpp>
#include <gpuprof/report.hpp>

#include <ostream>
#include <string>
#include <vector>

#include "core/inject/run/settings.hpp"
#include "options/table.hpp"

namespace gpuprof::cli {

struct ReportRequest {
  std::vector<std::string> files;
  std::string view;  // empty: the summary, or the critical path for a what-if
  options::Given given;
};

void print_report(const ReportRequest& request, std::ostream& out);

struct ExportRequest {
  std::vector<std::string> files;
  std::string format;  // empty: by the output's name
  std::string output;
  options::Given given;
};

/// Notes on what the export lacks go to `err`.
void export_files(const ExportRequest& request, std::ostream& out, std::ostream& err);

struct DiffRequest {
  std::string base;
  std::string current;
  std::string format = "table";
  options::Given given;
};

/// Returns the exit status.
int print_diff(const DiffRequest& request, std::ostream& out);

/// The defaults of a command's options, changed by their variables. Only options that runs lack are
/// read, because a script under `gpuprof run` inherits the others.
options::Values defaults_of(options::Place command);

struct PeaksRequest {
  std::string device;
  bool refresh = false;
  std::vector<std::string> supplied;
  std::string format = "table";
};

/// Returns the exit status.
int print_peaks(const PeaksRequest& request, std::ostream& out);

/// `format` is table or json.
void print_metrics(const std::string& chip, Format format, std::ostream& out);

/// nvprof's command line: `arguments` come after the word run, if that was `spelled_out`. Returns
/// the exit status, and prints its own errors.
int run_command(const std::vector<std::string>& arguments, bool spelled_out);

/// The names of a table's entries, with commas between them.
template <class Table>
std::string names_in(const Table& table) {
  std::string names;
  for (const auto& entry : table) names.append(names.empty() ? "" : ", ").append(entry.name);
  return names;
}

/// A hint for a word that was mistaken for a command or a program. Empty unless it names a file.
std::string hint_if_file(const std::string& word);

/// Prints the message, and returns the status.
int fail(std::string_view message, int status);

/// Prints a line for each of options::ignored_variables().
void warn_of_ignored_variables();

inline constexpr int bad_usage_or_input = 2;

/// `format` is table or json. Returns the exit status.
int print_doctor(Format format, bool with_self_test, std::ostream& out);

struct RunRequest {
  options::Given given;
  run::Settings settings;
  std::vector<std::string> imports;
  std::vector<std::string> command;
};

/// The arguments after the word run. Empty if it printed the help, the version or the metrics.
/// Throws Error.
std::optional<RunRequest> parse_run_flags(const std::vector<std::string>& arguments);

/// Parses and runs any subcommand but run, and returns the exit status. Throws Error.
int run_subcommand(const std::vector<std::string>& arguments);
bool is_subcommand(std::string_view word);

/// What to do without a flag of nvprof's that gpuprof lacks.
const char* alternative_to(std::string_view flag);

}  // namespace gpuprof::cli
