// The one list of options. The command's flags, the environment variables, the keys of
// gpuprof_settings_set and the names in diagnostics all come from it.
#pragma once

#include <gpuprof/benchmark.hpp>
#include <gpuprof/diff.hpp>
#include <gpuprof/exports.hpp>
#include <gpuprof/options.hpp>

#include <functional>
#include <map>
#include <span>

namespace gpuprof::options {

/// All that options can set. An option's default is the initial value of its field.
struct Values {
  Options options;
  ReportOptions report;
  Format format = Format::table;
  ExportOptions exporting;  // read it through export_options()
  DiffOptions diff;
  BenchmarkOptions benchmark;  // its `recording` is not set; its device also serves peaks
  bool refresh_peaks = false;

  // These are for a recording of the whole process.
  std::string output;  // a pattern; empty for no file
  bool force_overwrite = false;
  bool from_start = true;
  std::optional<std::chrono::milliseconds> timeout;
  std::vector<std::string> print;
  std::string log_file = "%2";
  bool quiet = false;

  /// With the options that exports share with reports, such as the scope.
  ExportOptions export_options() const;
};

/// Where an option can be given, as bits.
enum Place : unsigned {
  in_run = 1,  // `gpuprof run`, and the environment of a linked program
  in_report = 2,
  in_export = 4,
  in_diff = 8,
  in_c = 16,
};

struct Flag {
  std::string names;                  // such as "-o,--export-profile"
  const char* fixed_value = nullptr;  // the flag takes no value, and stands for this one
  const char* help = nullptr;         // in place of the option's
};

/// How a second value combines with the first.
enum class Repeat {
  replaces,
  adds_list,  // each value is a list with commas
  adds_item,  // each value is one item, which may hold commas; a variable still holds a list
};

/// How a user names an option.
enum class Spelling { field, flag, variable, key };

struct Option {
  std::string key;
  unsigned places;
  std::string field;  // such as "Options::buffer_bytes"; empty if the C++ API has none
  std::vector<Flag> flags;
  std::string value_name;
  std::string help;  // with the default
  Repeat repeat;
  std::function<void(Values&, std::string_view)> set;  // throws Error

  std::string name(Spelling spelling) const;
};

std::span<const Option> all();

/// Throws an Error that lists the keys.
const Option& find(std::string_view key);

/// Environment variables, by name.
using Variables = std::map<std::string, std::string, std::less<>>;

/// The variables that are set and not empty, of the options that `wanted` accepts.
Variables variables_in_environment(const std::function<bool(const Option&)>& wanted);

/// Options as a user gave them, in order.
struct Given {
  Spelling spelling = Spelling::key;
  std::vector<std::pair<const Option*, std::string>> items = {};

  static Given in(const Variables& variables);

  void add(const Option& option, std::string text);
  bool has(std::string_view key) const;

  /// Throws an Error that names the option as the user did.
  Values values(Values defaults = {}) const;
};

/// Messages name options as C++ fields. This respells them for a user who has only flags or only
/// variables.
std::string respell(std::string text, Spelling spelling);

}  // namespace gpuprof::options
