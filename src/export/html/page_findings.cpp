#include "analysis/aggregate/stats.hpp"
#include "analysis/counters/source_lines.hpp"
#include "core/device/kernel_names.hpp"
#include "export/html/page_sections.hpp"
#include "export/html/page_stacks.hpp"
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

void write_bound(JsonWriter& json, const critical_path::BoundTime& row) {
  json.begin_object().member("bound", to_string(row.bound)).member("time", row.total_ns).end();
}

void write_path_totals(JsonWriter& json, const critical_path::PathTotals& totals) {
  std::int64_t collectives_ns = 0;
  for (const CauseTime& row : totals.by_name) {
    if (row.kind == Cause::kernel && core::is_communication_kernel(row.name))
      collectives_ns += row.total_ns;
  }
  json.begin_object()
      .member("collectiveTime", collectives_ns)
      .member("verdict", report::verdict_on(totals))
      .member("time", totals.window_ns)
      .array("bounds", totals.by_bound, 0, write_bound)
      .array("longest", first(totals.by_name, 6), 0, write_time_on_path)
      .end();
}

void write_steady_state(JsonWriter& json, const Explanation& explanation) {
  json.key("steady");
  if (!explanation.phases) return void(json.null());
  const critical_path::Phases& phases = *explanation.phases;
  const std::vector<std::string> lines = report::phase_lines(phases);
  json.begin_object()
      .member("start", explanation.steady_state.start)
      .member("end", explanation.steady_state.end)
      .member("startUpTime", phases.start_up.length())
      .member("description", printable(lines.at(1) + " " + lines.at(0)));
  write_path_totals(json.key("path"), phases.steady_totals);
  json.end();
}

/// Whether anything is missing but the times of kernels that were replayed for their counters,
/// which the user asked for.
bool has_losses(const Timeline& timeline) {
  const Completeness& counts = timeline.completeness;
  std::uint64_t replayed = 0;
  for (const ActivityStats& row : analysis::activity_stats(timeline.totals, {}))
    replayed += row.replayed_time ? row.replayed_time->count : 0;
  return (counts.dropped | counts.invalid | counts.pending) != 0 || counts.untimed > replayed ||
         std::ranges::any_of(timeline.diagnostics, [](const Diagnostic& one) {
           return one.severity != Severity::info && one.code != "kernels_replayed";
         });
}

void write_advice(JsonWriter& json, const Finding& finding) {
  json.begin_object()
      .member("code", finding.code)
      .member("title", printable(finding.title))
      .member("phase", to_string(finding.phase))
      .member("site", finding.call_site, write_frame)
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
      .member("calls", point.calls)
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
      .member("stall", counters::words_for_stall(kernel.dominant))
      .member("explanation", kernel.explanation)
      .array("nodes", kernel.nodes, 0, write_top_down_node)
      .end();
}

}  // namespace

void write_findings(JsonWriter& json, const Process& process,
                    const std::vector<Finding>& findings) {
  const Explanation& explanation = process.explanation.value();
  std::vector<RooflinePoint> points = explanation.roofline.kernels;
  points.insert(points.end(), explanation.roofline.mixed.begin(), explanation.roofline.mixed.end());
  std::erase_if(points, [](const RooflinePoint& point) { return point.demands.empty(); });

  report::Document lacking;
  lacking.diagnostics = explanation.lacks;
  report::note_unrecorded_work(lacking, explanation.totals);
  const auto is_listed = [&](const std::string& code) {
    return std::ranges::count(process.timeline.diagnostics, code, &Diagnostic::code) != 0;
  };
  std::erase_if(lacking.diagnostics, [&](const Diagnostic& one) { return is_listed(one.code); });
  std::ranges::copy(explanation.roofline.diagnostics, std::back_inserter(lacking.diagnostics));
  std::vector<std::string> notes = report::notes_on(lacking, process.timeline);
  const bool is_complete = !has_losses(process.timeline);
  // The first note would call the profile incomplete for its replayed kernels alone.
  if (is_complete && !process.timeline.complete()) notes.erase(notes.begin());
  for (std::string& note : notes) note = printable(note);

  write_path_totals(json.key("path"), explanation.totals);
  write_steady_state(json, explanation);
  json.member("complete", is_complete)
      .member("replayed", process.timeline.facts.has(core::Fact::kernels_replayed))
      .member("lacksEvents", is_listed("summary_only"))
      .member("isExcerpt", process.timeline.is_excerpt)
      .member("notes", notes)
      .member("ownCost", report::own_cost_note(process.timeline))
      .member("selectedTime", explanation.selected_ns)
      .array("loads", explanation.loads, 0, write_load)
      .array("advice", findings, 0, write_advice)
      .member("roofline", roofline_svg(explanation.roofline, RooflineShape::wide))
      .array("standings", points, 0, write_roofline_point)
      .array("slots", explanation.slots, 0, write_top_down);
}

}  // namespace gpuprof::exporting
