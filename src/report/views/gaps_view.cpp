#include "analysis/aggregate/stats.hpp"
#include "analysis/critical_path/loads.hpp"
#include "report/profile_data.hpp"
#include "report/views/cause_tables.hpp"

namespace gpuprof::report {
namespace {

using critical_path::Gap;

std::string place_of(const Load& load) {
  const std::string device = label_of(load.device);
  return load.stream ? device + ", stream " + std::to_string(*load.stream) : device;
}

Cell depth_of(const Load& load) {
  if (!load.mean_depth) return {};
  return with_decimals(*load.mean_depth, 1) + "/" + std::to_string(load.max_depth.value_or(0));
}

Table loads_table(const char* key, const char* title, const Rows<Load>& rows) {
  const auto time = [&](const char* shown, const char* json, auto field) {
    return Column{shown, 10, "", json, Quantity::time, member(rows, field)};
  };
  const auto busy_share = [](const Load& load) { return share_of(load.busy_ns, load.span_ns); };
  return {key,
          rows->size(),
          {json_column("backend", [rows](std::size_t row) { return (*rows)[row].device.backend; }),
           json_column("device", [rows](std::size_t row) { return (*rows)[row].device.index; }),
           json_column("context", member(rows, &Load::context)),
           json_column("stream", member(rows, &Load::stream)),
           json_column("operations", member(rows, &Load::operations)),
           shown(rows, "Busy(%)", 9, busy_share, Quantity::percent),
           time("Span", "span_ns", &Load::span_ns), time("Busy", "busy_ns", &Load::busy_ns),
           time("Idle", "idle_ns", &Load::idle_ns),
           time("Overlap", "overlapped_ns", &Load::overlapped_ns),
           time("Outside", "outside_ns", &Load::outside_ns),
           time("Min lat.", "min_latency_ns", &Load::min_latency_ns),
           time("Med lat.", "median_latency_ns", &Load::median_latency_ns),
           time("", "max_latency_ns", &Load::max_latency_ns),
           json_column("mean_depth", member(rows, &Load::mean_depth)),
           json_column("max_depth", member(rows, &Load::max_depth)),
           shown(rows, "Depth", 12, depth_of), shown(rows, "Name", 0, place_of)},
          title,
          {"Min lat.", "Overlap", "Depth", "Med lat.", "Span"}};
}

Table gaps_table(const analysis::Timeline& timeline, const Rows<Gap>& gaps, bool demangle) {
  const auto of = value_readers(timeline, gaps, demangle);
  return {"gaps",
          gaps->size(),
          {json_column("backend", of(&IdleGap::backend)),
           {"", 0, "Device", "device", Quantity::plain, of(&IdleGap::device)},
           {"", 0, "Start", "start_ns", Quantity::time, member(gaps, &Gap::start)},
           {"", 0, "Duration", "duration_ns", Quantity::time, member(gaps, &Gap::length)},
           json_column("outside", of(&IdleGap::outside)),
           {"", 0, "Outside", "", Quantity::plain,
            [gaps](std::size_t row) { return std::uint64_t{(*gaps)[row].outside ? 1U : 0U}; }},
           {"", 0, "Cause", "cause", Quantity::plain,
            of([](const IdleGap& gap) { return to_string(gap.cause); })},
           {"", 0, "Name", "name", Quantity::plain, of(&IdleGap::name)},
           json_column("scope", of(&IdleGap::scope)),
           {"", 0, "Scope", "", Quantity::plain,
            of([](const IdleGap& gap) { return analysis::joined(gap.scope); })},
           {"", 0, "Next", "next", Quantity::plain,
            of([](const IdleGap& gap) { return unless_empty(gap.next); })}}};
}

Table shown_gaps(const analysis::Timeline& timeline, const Rows<Gap>& gaps,
                 const ReportOptions& options) {
  const auto rows = share(longest(*gaps, options.top));
  const auto device = [&timeline](const Gap& gap) { return timeline.devices[gap.device].index; };
  const auto cause = [](const Gap& gap) { return label_of(gap.cause); };
  const auto name = [&timeline, rows, demangle = options.demangle](std::size_t row) {
    const IdleGap one = value_of(timeline, (*rows)[row], demangle);
    CauseLabel label = cause_label(one.cause, one.name, one.scope);
    if (one.outside) label.second += "  (outside)";
    return label;
  };
  return intervals_table(
      "Gaps", rows, gaps->size(),
      {shown(rows, "Device", 8, device), shown(rows, "Cause", 16, cause), cause_name_column(name)});
}

/// `found.gaps` has been moved to `gaps`, which can be too long to copy.
Document gaps_view(const analysis::Timeline& timeline, critical_path::GapAnalysis found,
                   const Rows<Gap>& gaps, std::int64_t window_ns, const ReportOptions& options) {
  std::int64_t idle_ns = 0;
  for (const Load& load : found.devices) idle_ns = analysis::saturating_add(idle_ns, load.idle_ns);
  std::ranges::stable_sort(found.queues, std::greater(), &Load::busy_ns);

  Document document;
  document.if_empty = timeline.facts.has(core::Fact::no_start_times)
                          ? "Gaps need start times, which this trace lacks."
                          : "No timed device work was recorded.";
  document.has_rows = !found.devices.empty();
  document.diagnostics = cause_diagnostics(timeline);
  document.tables = {gaps_table(timeline, gaps, options.demangle),
                     loads_table("device_loads", "Devices:", share(std::move(found.devices)))};
  add_with_top(document, loads_table("queue_loads", "Queues", share(std::move(found.queues))),
               options.top);
  document.tables.push_back(cause_table(
      "idle_causes", "Idle time by cause:", share(std::move(found.by_cause)), idle_ns, "Gaps"));
  document.tables.push_back(shown_gaps(timeline, gaps, options));
  document.legend = {
      "Span: from the first operation's start to the last one's end. Outside: the rest of the "
      "window.",
      "Lat.: from the start of a launch to the start of its operation.",
      "Depth: operations launched and unfinished, as mean/max."};
  document.json_values = {{"window_ns", window_ns}};
  return document;
}

}  // namespace
}  // namespace gpuprof::report

gpuprof::Gaps gpuprof::Profile::gaps(const ReportOptions& options) const {
  const auto data = detail::ProfileData::of(*this, options);
  const critical_path::Selection selection = critical_path::select(data->graph(), options);
  critical_path::GapAnalysis found =
      critical_path::find_gaps(data->graph(), selection, options.demangle);
  const auto rows = report::share(std::exchange(found.gaps, {}));
  const auto lay_out = [&timeline = data->timeline(), found, rows, window_ns = selection.length(),
                        options] {
    return report::gaps_view(timeline, found, rows, window_ns, options);
  };
  return {data->report(View::gaps, options, lay_out), found.devices, found.queues, found.by_cause};
}

std::vector<gpuprof::IdleGap> gpuprof::Gaps::gaps() const {
  const critical_path::Graph& graph = data_->graph();
  const critical_path::Selection selection = critical_path::select(graph, options_);
  std::vector<IdleGap> values;
  for (const auto& gap : critical_path::find_gaps(graph, selection, options_.demangle).gaps)
    values.push_back(critical_path::value_of(graph.timeline, gap, options_.demangle));
  return values;
}
