#include "report/view_table.hpp"

#include <algorithm>

#include "options/parsing.hpp"

namespace gpuprof::report {
namespace {

template <auto method>
Report call(const Profile& profile, const ReportOptions& options) {
  return (profile.*method)(options);
}

/// In the order in which `gpuprof run` prints them.
std::vector<ViewInfo> make_views() {
  // clang-format off
  return {
      {View::gpu_trace, "gpu-trace", Needs::events, {},
       call<&Profile::gpu_trace>, "Every kernel and transfer"},
      {View::api_trace, "api-trace", Needs::events, {},
       call<&Profile::api_trace>, "Every API call"},
      {View::summary, "summary", Needs::totals, {"summary_rows", "summary_device"},
       call<&Profile::summary>, "GPU activities and API calls by name", "-s"},
      {View::scopes, "scopes", Needs::totals, {},
       call<&Profile::scopes>, "The tree of scopes and NVTX ranges"},
      {View::critical_path, "critical-path", Needs::events, {"scope", "pass", "top", "what_if"},
       call<&Profile::critical_path>, "What bounded the run", "--dependency-analysis"},
      {View::gaps, "gaps", Needs::events, {"scope", "pass", "top"},
       call<&Profile::gaps>, "When and why each device was idle"},
      {View::advice, "advice", Needs::events, {"scope", "pass", "top", "ceiling"},
       call<&Profile::advice>, "What to change, by the time at stake"},
      {View::roofline, "roofline", Needs::events, {"scope", "pass", "top", "ceiling"},
       call<&Profile::roofline>, "How far each kernel and scope is from its limit"},
      {View::top_down, "top-down", Needs::events, {"scope", "pass", "top"},
       call<&Profile::top_down>, "Where each kernel's issue slots went"},
      {View::counters, "counters", Needs::events, {"scope", "pass"},
       call<&Profile::counters>, "The hardware counters of each kernel and scope"},
      {View::samples, "samples", Needs::events, {},
       call<&Profile::samples>, "The hardware counters over time"},
      {View::ranks, "ranks", Needs::totals, {},
       call<&Profile::ranks>, "The processes side by side"},
      {View::estimate, "estimate", Needs::totals, {},
       call<&Profile::estimate>, "A whole run's totals, scaled from always-on mode's windows"},
  };
  // clang-format on
}

}  // namespace

std::span<const ViewInfo> all_views() {
  // Never destroyed, because reports are also printed from exit handlers.
  static const auto* const views = new std::vector<ViewInfo>(make_views());
  return *views;
}

const ViewInfo& info_on(View view) {
  const auto views = all_views();
  const auto found = std::ranges::find(views, view, &ViewInfo::view);
  if (found == views.end()) throw Error("this version of gpuprof has no such view");
  return *found;
}

std::vector<std::string> check_options(const std::vector<View>& views,
                                       const options::Given& given) {
  std::vector<std::string> warnings;
  for (const auto& [option, text] : given.items) {
    std::string takers;
    bool honoured = text.empty();
    for (const ViewInfo& info : all_views()) {
      if (std::ranges::count(info.option_keys, option->key) == 0) continue;
      takers.append(takers.empty() ? "" : ", ").append(info.name);
      honoured = honoured || std::ranges::count(views, info.view) != 0;
    }
    if (honoured || takers.empty()) continue;
    const std::string rule = option->name(given.spelling) + " goes with " +
                             (takers.find(',') == std::string::npos ? "the view " : "the views ") +
                             takers;
    if (option->key != "top") throw Error(rule);
    warnings.push_back(rule + ", and has no effect here.");
  }
  if (given.has("what_if") && given.values().format == Format::csv) {
    throw Error(options::find("what_if").name(given.spelling) +
                " goes with a table or JSON, because CSV has no place for the prediction");
  }
  return warnings;
}

}  // namespace gpuprof::report

gpuprof::View gpuprof::parse_view(std::string_view name) {
  std::vector<std::string_view> names;
  for (const report::ViewInfo& info : report::all_views()) names.emplace_back(info.name);
  return report::all_views()[options::parse_choice("view", name, names)].view;
}
