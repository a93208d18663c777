#include "core/inject/run/printing.hpp"

#include <cerrno>
#include <filesystem>
#include <iostream>
#include <sstream>
#include <system_error>
#include <utility>

#include "analysis/aggregate/streaming_aggregator.hpp"
#include "base/escape.hpp"
#include "base/file.hpp"
#include "core/capture/capture_file.hpp"
#include "core/record/session/file_names.hpp"
#include "report/profile_data.hpp"
#include "report/render/text_writer.hpp"

namespace gpuprof::run {
namespace {

std::string banner(long process, const std::string& text) {
  return (process != 0 ? "==" + std::to_string(process) + "== " : "======== ") + printable(text) +
         "\n";
}

/// False for a pipe, a device, or a path to one of the caller's open descriptors.
bool is_own_file(const std::string& name) {
  return !name.empty() && !name.starts_with("/proc/") && !is_special_file(name);
}

void write_all(std::ostream& out, const std::string& bytes) {
  if (!out.write(bytes.data(), static_cast<std::streamsize>(bytes.size())).flush()) {
    out.clear();
    throw Error("cannot write the report: " + std::generic_category().message(errno));
  }
}

}  // namespace

std::string Printer::log_name(long process) const {
  if (settings_.log_file == "%1" || settings_.log_file == "%2") return {};
  return session::expand_file_name(settings_.log_file,
                                   process != 0 ? static_cast<pid_t>(process) : getpid());
}

void Printer::check_log(const std::vector<std::string>& captures) const {
  namespace fs = std::filesystem;
  const std::string name = log_name(0);
  if (fs::is_directory(name)) throw Error("the log " + name + " is a folder");
  if (!is_own_file(name)) return;
  for (const std::string& capture : captures) {
    if (fs::weakly_canonical(fs::absolute(capture)) == fs::weakly_canonical(name))
      throw Error(name + " cannot be both the log and a capture");
  }
  if (!fs::exists(name) || access(name.c_str(), W_OK) != 0)
    fs::remove(File::create_beside(name).path());
}

void Printer::clear_log(long process) {
  const std::string name = log_name(process);
  if (is_own_file(name) && begun_.insert(name).second) std::ofstream{name}.close();
}

std::ostream& Printer::log_of(long process) {
  if (settings_.log_file == "%1") return std::cout;
  if (settings_.log_file == "%2") return std::cerr;
  const std::string name = log_name(process);
  if (name != file_name_) {
    file_name_.clear();
    if (overwrite_) clear_log(process);
    file_ = std::ofstream(name, std::ios::app);
    if (!file_) throw Error("cannot open " + name + ": " + std::generic_category().message(errno));
    file_name_ = name;
  }
  return file_;
}

void Printer::inform(long process, const std::string& text) {
  if (!settings_.quiet && settings_.format != Format::json)
    write_all(log_of(process), banner(process, text));
}

void Printer::warn(long process, const std::string& text) {
  write_all(settings_.format == Format::json ? std::cerr : log_of(process),
            banner(process, "Warning: " + options::respell(text, settings_.spelling)));
}

void Printer::write_sections(std::ostream& out, long process, const Profile& profile,
                             std::size_t width) const {
  const auto write = [&](const Section& section, const ReportOptions& options,
                         const std::string& title) {
    if (!settings_.quiet && settings_.format != Format::json)
      write_all(out, banner(process, title));
    profile.report(section.view, options).write(out, settings_.format);
  };
  for (const Section& section : settings_.sections) {
    ReportOptions options = settings_.report;
    if (!options.width) options.width = width;
    options.gpu_activities &= section.gpu_activities;
    options.api_calls &= section.api_calls;
    bool written = false;
    for (const Device& device : section.per_device
                                    ? detail::ProfileData::of(profile)->timeline().devices
                                    : std::vector<Device>()) {
      const std::optional<Device>& chosen = settings_.report.device;
      if (chosen && (chosen->backend != device.backend || chosen->index != device.index)) continue;
      options.device = device;
      if (profile.summary(options).gpu_activities.empty()) continue;
      write(section, options,
            "Device \"" + device.name + " (" + std::to_string(device.index) + ")\"");
      written = true;
    }
    if (!written) write(section, options, "Profiling result:");
  }
}

void Printer::print(long process, const Profile& profile) {
  std::ostream& out = log_of(process);
  // A small report is written in one piece, so that the reports of several ranks do not mix.
  std::ostringstream whole;
  write_sections(settings_.prints_events() ? out : whole, process, profile,
                 report::terminal_width_of(out));
  write_all(out, whole.str());
}

Profile Printer::load(const std::string& path) const {
  return detail::ProfileData::make_profile(settings_.prints_events()
                                               ? core::read_capture_file(path)
                                               : analysis::read_totals(File::open_to_read(path)));
}

}  // namespace gpuprof::run
