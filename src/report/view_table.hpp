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
};

std::span<const ViewInfo> all_views();

/// Throws Error if a program that was built for a later release asks for a view of that release.
const ViewInfo& info_on(View view);

/// Throws Error for an option that none of these views can honour. Returns warnings for those that
/// release 0.4 accepted and ignored, so that its users' commands still succeed.
std::vector<std::string> check_options(const std::vector<View>& views, const options::Given& given);

}  // namespace gpuprof::report
