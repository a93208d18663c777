#include "export/html/page_tables.hpp"
#include "export/model/tracks.hpp"
#include "export/writers.hpp"
#include "report/render/table.hpp"
#include "report/views/cause_tables.hpp"
#include "report/views/launch_tables.hpp"
#include "report/views/notes.hpp"

namespace gpuprof::exporting {
namespace {

template <class Item>
std::span<const Item> first(const std::vector<Item>& items, std::size_t count) {
  return std::span(items).first(std::min(count, items.size()));
}

void write_time_on_path(JsonWriter& json, const CauseTime& row) {
  json.begin_object()
      .member("cause", to_string(row.kind))
      .member("causeName", report::label_of(row.kind))
      .member("name", printable(row.name))
      .member("time", row.total_ns)
      .end();
}

void write_advice(JsonWriter& json, const Finding& finding) {
  json.begin_object()
      .member("code", finding.code)
      .member("title", (finding.phase == RunPhase::start_up ? "In start-up: " : "") +
                           printable(finding.title))
      .member("stake", finding.at_stake_ns)
      .member("name", printable(finding.name))
      .member("scope", printable(report::label_of(finding.scope)))
      .member("evidence", printable(finding.evidence))
      .member("fix", printable(finding.fix))
      .end();
}

void write_roofline_point(JsonWriter& json, const RooflinePoint& point) {
  const Demand* dram = point.demand(Resource::dram);
  json.begin_object()
      .member("name", printable(point.name.empty() ? report::label_of(point.scope) : point.name))
      .member("time", point.time_ns)
      .member("replayed", point.replayed)
      .member("flopRate", point.flops_per_second)
      .member("byteRate", dram != nullptr ? dram->per_second : std::nullopt)
      .member("intensity", dram != nullptr ? dram->intensity : std::nullopt)
      .member("roof", report::unless_empty(point.roof ? to_string(*point.roof) : ""))
      .member("share", point.share)
      .member("declared", point.declared)
      .member("missing", point.missing)
      .end();
}

void write_top_down_node(JsonWriter& json, const SlotShare& node) {
  json.begin_object().member("path", node.path).member("share", node.share).end();
}

void write_load(JsonWriter& json, const Load& load) {
  json.begin_object()
      .member("device", printable(title_of(load.device)))
      .member("busy", load.busy_ns)
      .end();
}

void write_top_down(JsonWriter& json, const SlotBreakdown& kernel) {
  json.begin_object()
      .member("name", printable(kernel.name))
      .member("time", kernel.time_ns)
      .member("dominant", kernel.dominant)
      .member("explanation", kernel.explanation)
      .array("nodes", kernel.nodes, 0, write_top_down_node)
      .end();
}

}  // namespace

void write_findings(JsonWriter& json, const Process& process) {
  const Explanation& explanation = process.explanation.value();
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
  for (std::string& note : notes) note = printable(note);

  const critical_path::PathTotals& totals = explanation.totals;
  std::string verdict = report::verdict_on(totals);
  for (const std::string& line :
       explanation.phases ? report::phase_lines(*explanation.phases) : std::vector<std::string>())
    verdict += " " + printable(line);
  json.member("title", printable(process.title()))
      .member("complete", process.timeline.complete())
      .member("lacksEvents", is_listed("summary_only"))
      .member("notes", notes)
      .member("ownCost", report::own_cost_note(process.timeline))
      .member("verdict", verdict)
      .member("pathTime", totals.window_ns)
      .array("causes", totals.by_cause, 0, write_time_on_path)
      .array("longest", first(totals.by_name, 6), 0, write_time_on_path)
      .member("selectedTime", explanation.selected_ns)
      .array("loads", explanation.loads, 0, write_load)
      .array("advice", explanation.findings, 0, write_advice)
      .member("roofline", roofline_svg(explanation.roofline))
      .array("standings", points, 0, write_roofline_point)
      .array("slots", explanation.slots, 0, write_top_down);
}

}  // namespace gpuprof::exporting
