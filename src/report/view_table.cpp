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
  const auto filters_and = [](std::vector<std::string_view> keys) {
    keys.insert(keys.end(), {"scope", "pass", "start", "end", "attribute", "top"});
    return keys;
  };
  // clang-format off
  return {
      {View::gpu_trace, "gpu-trace", Needs::events, filters_and({"sort"}),
       call<&Profile::gpu_trace>, "Every kernel and transfer", nullptr, {"start", "time", "name"}},
      {View::api_trace, "api-trace", Needs::events, filters_and({"sort"}),
       call<&Profile::api_trace>, "Every API call", nullptr, {"start", "time", "name"}},
      {View::summary, "summary", Needs::totals,
       filters_and({"sort", "summary_rows", "summary_device"}),
       call<&Profile::summary>, "GPU activities and API calls by name", "-s",
       {"time", "calls", "avg", "min", "max", "name"}},
      {View::scopes, "scopes", Needs::totals, filters_and({"sort", "depth", "flat"}),
       call<&Profile::scopes>, "The tree of scopes and NVTX ranges", nullptr,
       {"time", "gpu", "own", "host", "calls", "kernels", "max", "name"}},
      {View::steps, "steps", Needs::events, {"scope", "start", "end", "attribute", "top", "sort"},
       call<&Profile::steps>, "Each pass through the repeating scope, and why one was slow", nullptr,
       {"start", "time", "gpu", "host", "kernels"}},
      {View::stacks, "stacks", Needs::events, filters_and({"sort", "depth", "library_frames"}),
       call<&Profile::stacks>, "Device time, waits and memory by the line of code", nullptr,
       {"time", "kernels", "copied", "wait", "allocated", "name"}},
      {View::source, "source", Needs::events, {"top"},
       call<&Profile::source>, "The lines inside each kernel, by their PC samples"},
      {View::critical_path, "critical-path", Needs::events, filters_and({"what_if", "depth"}),
       call<&Profile::critical_path>, "What bounded the run", "--dependency-analysis"},
      {View::gaps, "gaps", Needs::events, filters_and({}),
       call<&Profile::gaps>, "When and why each device was idle"},
      {View::advice, "advice", Needs::events, filters_and({"ceiling"}),
       call<&Profile::advice>, "What to change, by the time at stake"},
      {View::roofline, "roofline", Needs::events, filters_and({"ceiling", "depth"}),
       call<&Profile::roofline>, "How far each kernel and scope is from its limit"},
      {View::top_down, "top-down", Needs::events, filters_and({"depth"}),
       call<&Profile::top_down>, "Where each kernel's issue slots went"},
      {View::counters, "counters", Needs::events, filters_and({"depth"}),
       call<&Profile::counters>, "The hardware counters of each kernel and scope"},
      {View::samples, "samples", Needs::events, {"start", "end", "top"},
       call<&Profile::samples>, "The hardware counters over time"},
      {View::collectives, "collectives", Needs::events, {"scope", "top"},
       call<&Profile::collectives>, "Communication between ranks, and who is late"},
      {View::ranks, "ranks", Needs::events, {"top"},
       call<&Profile::ranks>, "The processes side by side"},
      {View::estimate, "estimate", Needs::totals, {"top"},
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

bool needs_events(View view, const ReportOptions& options) {
  return info_on(view).needs == Needs::events || !options.scope.empty() || options.start_ns ||
         options.end_ns || options.attribution != Attribution::thread;
}

void check_sort_key(View view, const ReportOptions& options) {
  const ViewInfo& info = info_on(view);
  if (options.sort.empty() || info.sort_keys.empty()) return;
  const std::string what = std::string(info.name) + " sort key";
  options::parse_choice(what.c_str(), options.sort, info.sort_keys);
}

void check_options(const std::vector<View>& views, const options::Given& given) {
  for (const auto& [option, text] : given.items) {
    std::string takers;
    bool honoured = text.empty();
    for (const ViewInfo& info : all_views()) {
      if (std::ranges::count(info.option_keys, option->key) == 0) continue;
      takers.append(takers.empty() ? "" : ", ").append(info.name);
      honoured = honoured || std::ranges::count(views, info.view) != 0;
    }
    if (honoured || takers.empty()) continue;
    throw Error(option->name(given.spelling) + " goes with " +
                (takers.find(',') == std::string::npos ? "the view " : "the views ") + takers);
  }
  const options::Values values = given.values();
  for (const View view : views) check_sort_key(view, values.report);
  if (values.format != Format::table && values.report.names == KernelNames::shortened)
    throw Error(options::find("names").name(given.spelling) +
                " short goes with a table, because CSV and JSON keep full names");
  if (values.format != Format::table && values.report.width.value_or(0) != 0)
    throw Error(options::find("width").name(given.spelling) + " goes with a table");
  if (given.has("what_if") && values.format == Format::csv) {
    throw Error(options::find("what_if").name(given.spelling) +
                " goes with a table or JSON, because CSV has no place for the prediction");
  }
}

}  // namespace gpuprof::report

gpuprof::View gpuprof::parse_view(std::string_view name) {
  std::vector<std::string_view> names;
  for (const report::ViewInfo& info : report::all_views()) names.emplace_back(info.name);
  return report::all_views()[options::parse_choice("view", name, names)].view;
}
