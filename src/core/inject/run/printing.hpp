// Reports with nvprof's banners, where its --log-file would put them.
#pragma once

#include <gpuprof/profile.hpp>

#include <fstream>
#include <set>

#include "core/inject/run/settings.hpp"

namespace gpuprof::run {

/// Its calls throw Error if the log cannot be written. A `process` of 0 stands for an import.
class Printer {
 public:
  /// Unless `overwrite` is set, log files are added to.
  Printer(Settings settings, bool overwrite)
      : settings_(std::move(settings)), overwrite_(overwrite) {}

  /// Throws Error if the log could not be written, or is one of these captures. It changes nothing.
  void check_log(const std::vector<std::string>& captures) const;

  /// Empties the process's log, if that is a file of its own.
  void clear_log(long process);

  /// A line that --quiet leaves out.
  void inform(long process, const std::string& text);
  void warn(long process, const std::string& text);

  /// Prints each section that the settings ask for.
  void print(long process, const Profile& profile);

  /// Loads only totals if no section needs single events.
  Profile load(const std::string& path) const;

 private:
  std::string log_name(long process) const;
  std::ostream& log_of(long process);
  void write_sections(std::ostream& out, long process, const Profile& profile,
                      std::size_t width) const;

  Settings settings_;
  bool overwrite_;
  std::ofstream file_;
  std::string file_name_;
  std::set<std::string> begun_;
};

}  // namespace gpuprof::run
