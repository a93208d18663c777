// What both fuzzers do with a profile that was read.
#pragma once

#include <gpuprof/profile.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <nlohmann/json.hpp>
#include <sstream>

#include "report/view_table.hpp"

namespace test {

/// The path of a file in memory that now holds these bytes.
inline std::string file_with(const std::string& bytes) {
  static const int descriptor = memfd_create("input", 0);
  if (ftruncate(descriptor, 0) != 0 || pwrite(descriptor, bytes.data(), bytes.size(), 0) < 0)
    std::abort();
  return "/proc/self/fd/" + std::to_string(descriptor);
}

inline void check_exports(const gpuprof::Profile& profile, const gpuprof::ExportOptions& options) {
  std::ostringstream json;
  std::ostringstream page;
  profile.export_to(json, gpuprof::ExportFormat::chrome, options);
  profile.export_to(page, gpuprof::ExportFormat::html, options);
  if (!nlohmann::json::accept(json.str())) std::abort();
}

inline void check_reports(const gpuprof::Profile& profile) {
  using gpuprof::View;
  for (const auto& info : gpuprof::report::all_views()) {
    const gpuprof::Report report = profile.report(info.view);
    const bool steers_terminal = (report.text() + report.csv()).find('\x1b') != std::string::npos;
    if (steers_terminal || !nlohmann::json::accept(report.json())) std::abort();
  }
  // Either for each input, since both would halve the inputs that there is time for.
  if (profile.completeness().kept % 2 == 0) {
    check_exports(profile, {.max_events = 50});
  } else {
    try {
      check_exports(profile, {.start_ns = profile.duration_ns() / 2});
    } catch (const gpuprof::Error&) {
      // No event is that late.
    }
  }
  std::int64_t cursor = 0;
  for (const gpuprof::Segment& segment : profile.critical_path().segments()) {
    if (segment.start_ns != cursor || segment.duration_ns <= 0) std::abort();
    cursor += segment.duration_ns;
  }
  // Where ranks wait for each other, one path crosses them all, and it is shorter.
  const gpuprof::Prediction unchanged = profile.what_if({});
  if (unchanged.predicted_ns != unchanged.window_ns) std::abort();
  if (profile.collectives().critical_path.empty() &&
      (cursor != profile.duration_ns() || unchanged.window_ns != cursor))
    std::abort();
  try {
    const gpuprof::ReportOptions scoped{.scope = "*", .what_if = {{"scope:*", 3}}};
    for (const View view : {View::critical_path, View::gaps, View::advice, View::roofline})
      profile.report(view, scoped).text();
  } catch (const gpuprof::Error&) {
    // It has no scope.
  }
}

}  // namespace test
