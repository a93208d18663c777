#include "export/html/page_json.hpp"
#include "export/tracks.hpp"
#include "export/writers.hpp"
#include "report/render/grid.hpp"
#include "report/views/launch_tables.hpp"
#include "report/views/notes.hpp"
#include "report/views/verdict.hpp"

namespace gpuprof::exporting {
namespace {

using report::json_array;

template <class Item>
std::span<const Item> first(const std::vector<Item>& items, std::size_t count) {
  return std::span(items).first(std::min(count, items.size()));
}

std::string time_on_path(const CauseTime& row) {
  return JsonObject()
      .add("cause", std::string(to_string(row.kind)))
      .add("causeName", report::label_of(row.kind))
      .add("name", shown(row.name))
      .add("time", row.total_ns)
      .text();
}

std::string advice_in(const Finding& finding) {
  return JsonObject()
      .add("code", finding.code)
      .add("title", shown(finding.title))
      .add("stake", finding.at_stake_ns)
      .add("name", shown(finding.name))
      .add("scope", shown(report::label_of(finding.scope)))
      .add("evidence", shown(finding.evidence))
      .add("fix", shown(finding.fix))
      .text();
}

std::string standing_of(const RooflinePoint& point) {
  const Demand* dram = point.demand(Resource::dram);
  return JsonObject()
      .add("name", shown(point.name.empty() ? report::label_of(point.scope) : point.name))
      .add("time", point.time_ns)
      .add("replayed", point.replayed)
      .add("flopRate", point.flops_per_second)
      .add("byteRate", dram != nullptr ? dram->per_second : std::nullopt)
      .add("intensity", dram != nullptr ? dram->intensity : std::nullopt)
      .add("roof", report::unless_empty(point.roof ? to_string(*point.roof) : ""))
      .add("share", point.share)
      .add("declared", point.declared)
      .add("missing", point.missing)
      .text();
}

std::string tree_of(const SlotBreakdown& kernel) {
  const auto node = [](const SlotShare& part) {
    return JsonObject().add("path", part.path).add("share", part.share).text();
  };
  return JsonObject()
      .add("name", shown(kernel.name))
      .add("time", kernel.time_ns)
      .add("dominant", kernel.dominant)
      .add("explanation", kernel.explanation)
      .nest("nodes", json_array(kernel.nodes, node))
      .text();
}

}  // namespace

void add_findings(JsonObject& object, const Process& process, const Explanation& explanation) {
  const auto load = [](const Load& one) {
    return JsonObject().add("device", shown(title_of(one.device))).add("busy", one.busy_ns).text();
  };
  std::vector<RooflinePoint> points = explanation.roofline.kernels;
  points.insert(points.end(), explanation.roofline.mixed.begin(), explanation.roofline.mixed.end());
  std::erase_if(points, [](const RooflinePoint& point) { return point.demands.empty(); });

  report::Document lacking;
  lacking.diagnostics = explanation.lacks;
  const auto is_listed = [&](const std::string& code) {
    return std::ranges::count(process.timeline.diagnostics, code, &Diagnostic::code) != 0;
  };
  std::erase_if(lacking.diagnostics, [&](const Diagnostic& one) { return is_listed(one.code); });
  std::ranges::copy(explanation.roofline.diagnostics, std::back_inserter(lacking.diagnostics));
  std::vector<std::string> notes = report::notes_on(lacking, process.timeline);
  for (std::string& note : notes) note = shown(note);

  const critical_path::PathTotals& totals = explanation.totals;
  object.add("title", shown(process.title()))
      .add("complete", process.timeline.complete())
      .add("lacksEvents", is_listed("summary_only"))
      .add("notes", std::move(notes))
      .add("ownCost", report::own_cost_note(process.timeline))
      .add("verdict", report::verdict_on(totals))
      .add("pathTime", totals.window_ns)
      .nest("causes", json_array(totals.by_cause, time_on_path))
      .nest("longest", json_array(first(totals.by_name, 6), time_on_path))
      .add("selectedTime", explanation.selected_ns)
      .nest("loads", json_array(explanation.loads, load))
      .nest("advice", json_array(explanation.findings, advice_in))
      .add("roofline", roofline_svg(explanation.roofline))
      .nest("standings", json_array(points, standing_of))
      .nest("slots", json_array(explanation.slots, tree_of));
}

}  // namespace gpuprof::exporting
