// The one list of views. `gpuprof report --view`, the --print flags of `gpuprof run`, the C API and
// the tests all read it.
#pragma once

#include <gpuprof/profile.hpp>

#include <span>

#include "options/table.hpp"

namespace gpuprof::report {

/// A view that needs only totals can be made of a capture of any size, in bounded memory.
enum class Needs { totals, events };

struct ViewInfo {
  View view;
  const char* name;
  Needs needs;
  /// The keys of its options. An option that no view lists applies to all.
  std::vector<std::string_view> option_keys;
  /// Runs the analysis.
  Report (*build)(const Profile&, const ReportOptions&);
  const char* help;
  const char* nvprof_flag = nullptr;  // a second name for --print-NAME
  std::vector<std::string_view> sort_keys = {};
};

std::span<const ViewInfo> all_views();

/// Throws Error if a program that was built for a later release asks for a view of that release.
const ViewInfo& info_on(View view);

/// Whether the view, with these options, needs more than totals.
bool needs_events(View view, const ReportOptions& options);

/// Throws Error if the view has no such key.
void check_sort_key(View view, const ReportOptions& options);

/// Throws Error for an option that none of these views can honour.
void check_options(const std::vector<View>& views, const options::Given& given);

}  // namespace gpuprof::report
