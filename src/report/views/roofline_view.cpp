#include <set>

#include "analysis/counters/analyses.hpp"
#include "report/profile_data.hpp"
#include "report/views/launch_tables.hpp"

namespace gpuprof::report {
namespace {

using Point = RooflinePoint;

constexpr std::array memories{Resource::dram, Resource::l2, Resource::l1};

std::optional<double> of(const Point& point, Resource resource,
                         std::optional<double> Demand::*member) {
  const Demand* demand = point.demand(resource);
  return demand != nullptr ? demand->*member : std::nullopt;
}

std::string source_of(const Point& point) {
  return point.demands.empty() ? "" : point.declared ? "declared" : "measured";
}

std::string roof_of(const Point& point) {
  return point.roof ? to_string(*point.roof) : "";
}

std::vector<Column> figures_of(const Rows<Point>& rows) {
  std::vector columns{
      figure(rows, "source", [](const Point& point) { return unless_empty(source_of(point)); }),
      figure(rows, "roof", [](const Point& point) { return unless_empty(roof_of(point)); }),
      figure(rows, "share", &Point::share),
      figure(rows, "flops", [](const Point& point) { return whole(point.flops); }),
      figure(rows, "flops_per_second", &Point::flops_per_second)};
  for (const Resource resource : core::resources) {
    const std::string name = to_string(resource);
    const auto part = [&](const std::string& key, std::optional<double> Demand::*member) {
      columns.push_back(
          figure(rows, key, [=](const Point& point) { return of(point, resource, member); }));
    };
    columns.push_back(
        figure(rows, (is_memory(resource) ? "bytes_" : "flops_") + name, [=](const Point& point) {
          const Demand* demand = point.demand(resource);
          return demand != nullptr ? whole(demand->amount) : Cell();
        }));
    if (is_memory(resource)) {
      part("bytes_per_second_" + name, &Demand::per_second);
      part("intensity_" + name, &Demand::intensity);
    }
    part("share_" + name, &Demand::share);
  }
  columns.push_back(json_column("missing", member(rows, &Point::missing)));
  return columns;
}

void add_text_table(Document& document, std::vector<Point> points, const char* heading,
                    std::size_t top) {
  const Rows<Point> rows = share(std::move(points));
  std::vector columns{
      shown(rows, "Time", 10, [](const Launches& row) { return marked_time_text(row); }),
      shown(rows, "Calls", 11, calls_text),
      shown(rows, "FLOPs", 9, [](const Point& point) { return rate_text(point.flops, ""); }),
      shown(rows, "FLOP/s", 9,
            [](const Point& point) { return rate_text(point.flops_per_second, ""); }),
      shown(rows, "DRAM B/s", 10, [](const Point& point) {
        return rate_text(of(point, Resource::dram, &Demand::per_second), "");
      })};
  for (const Resource memory : memories) {
    const auto has_it = [&](const Point& point) { return point.demand(memory) != nullptr; };
    if (memory != Resource::dram && std::ranges::none_of(*rows, has_it)) continue;
    const char* title = memory == Resource::dram ? "FLOP/B"
                        : memory == Resource::l2 ? "at L2"
                                                 : "at L1";
    columns.push_back(shown(rows, title, 8, [=](const Point& point) {
      const std::optional<double> intensity = of(point, memory, &Demand::intensity);
      return intensity ? in_width(*intensity, 5) : "-";
    }));
  }
  columns.insert(
      columns.end(),
      {shown(rows, "Roof", 12, [](const Point& point) { return unless_empty(roof_of(point)); }),
       shown(rows, "Share", 9,
             [](const Point& point) {
               return (point.share && !point.missing.empty() ? "≥" : "") + share_text(point.share);
             }),
       shown(rows, "Source", 13,
             [](const Point& point) {
               return point.demands.empty() ? "unavailable" : source_of(point);
             }),
       shown(rows, "Name", 0, [](const Launches& row) { return label_of(row); })});
  add_with_top(document,
               {"",
                rows->size(),
                std::move(columns),
                heading,
                {"at L1", "at L2", "Source", "FLOPs", "FLOP/B", "DRAM B/s", "FLOP/s"}},
               top);
}

Table ceilings_table(const std::vector<Device>& devices) {
  struct Row : Ceiling {
    Device device;
  };
  std::vector<Row> listed;
  for (const Device& device : devices) {
    for (const Ceiling& ceiling : device.ceilings) listed.push_back({ceiling, device});
  }
  const Rows<Row> rows = share(std::move(listed));
  const auto resource = [](const Row& row) { return to_string(row.resource); };
  const auto source = [](const Row& row) {
    return std::string(row.supplied ? "supplied" : row.measured ? "measured" : "theoretical");
  };
  return {"ceilings",
          rows->size(),
          {figure(rows, "backend", [](const Row& row) { return row.device.backend; }),
           figure(rows, "device", [](const Row& row) { return row.device.index; }),
           figure(rows, "resource", resource), figure(rows, "per_second", &Row::per_second),
           figure(rows, "source", source), figure(rows, "measured", &Row::measured),
           figure(rows, "theoretical", &Row::theoretical), shown(rows, "Roof", 12, resource),
           shown(rows, "Ceiling", 15,
                 [](const Row& row) { return rate_text(row.per_second(), row.resource); }),
           shown(rows, "Source", 13, source),
           shown(rows, "Theoretical", 15,
                 [](const Row& row) { return rate_text(row.theoretical, row.resource); }),
           shown(rows, "Device", 0, [](const Row& row) { return row.device.name; })},
          "Ceilings:"};
}

void note_missing_inputs(Document& document, const counters::RooflineAnalysis& found) {
  const auto note = [&](const char* code, std::string message, std::string fix) {
    document.diagnostics.push_back(
        {code, Severity::info, "core", std::move(message), std::move(fix)});
  };
  std::set<std::string> amounts;
  std::set<std::string> ceilings;
  bool lacks_time = false;
  bool is_above = false;
  for (const auto* points : {&found.kernels, &found.scopes}) {
    for (const Point& point : *points) {
      if (point.demands.empty()) continue;
      is_above = is_above || point.share > counters::above_roof;
      for (const std::string& name : point.missing) {
        lacks_time = lacks_time || name == "time";
        if (name != "time")
          (name.ends_with(" ceiling") ? ceilings : amounts).insert(name.substr(0, name.find(' ')));
      }
    }
  }
  const auto bare =
      std::ranges::count_if(found.kernels, &std::vector<Demand>::empty, &Point::demands);
  if (bare != 0) {
    note("work_unknown", counted(bare, "kernel has", "kernels have") + " no known FLOPs or bytes.",
         std::string("Put GPUPROF_WORK(flops, bytes) in a scope that launches only that kernel. ") +
             how_to_count + ", with the set roofline.");
  }
  if (!amounts.empty()) {
    note("amounts_missing", "Some rows lack the amounts for " + comma_separated(amounts) + ".",
         "Declare the bytes too, or collect all the counters that docs/roofline.md lists.");
  }
  if (lacks_time) {
    note("times_missing", "Some rows have no times, and so no rates.",
         "Collect gpu__time_duration.sum with the other counters.");
  }
  if (!ceilings.empty()) {
    note(
        "ceilings_missing", "There is no ceiling for " + comma_separated(ceilings) + ".",
        "Run `gpuprof peaks` where the program runs or, as for another tool's trace, pass the data "
        "sheet's: --ceiling dram=3.2T.");
  }
  if (is_above) {
    note(
        "above_roof", "A share is over 100%.",
        "Declared bytes may fit in a cache, and FLOPs on tensor cores need the precision `tensor`. "
        "If the declared work is right, run `gpuprof peaks --refresh` on an idle device, and "
        "profile again.");
  }
}

Document roofline_view(const analysis::Timeline& timeline, counters::RooflineAnalysis found,
                       std::size_t top) {
  Document document;
  document.diagnostics = found.diagnostics;
  note_missing_inputs(document, found);
  add_launch_tables(document, found, figures_of);
  note_missing_events(document, timeline);
  if (std::ranges::any_of(found.kernels, &Launches::replayed))
    document.legend.emplace_back(replay_legend);
  if (std::ranges::any_of(found.kernels,
                          [](const Point& one) { return one.share && !one.missing.empty(); }))
    document.legend.emplace_back("≥ A resource without figures may be closer to its roof.");
  if (std::ranges::all_of(found.scopes, &ScopePath::empty, &Launches::scope) &&
      std::ranges::none_of(found.scopes, &Point::declared))
    found.scopes.clear();
  add_text_table(document, std::move(found.kernels), "Kernels", top);
  add_text_table(document, std::move(found.scopes), "Scopes", 0);
  document.tables.push_back(ceilings_table(found.devices));
  document.if_empty = "No kernel was recorded.";
  return document;
}

}  // namespace
}  // namespace gpuprof::report

gpuprof::Roofline gpuprof::Profile::roofline(const ReportOptions& options) const {
  const auto data = detail::ProfileData::of(*this, options);
  auto found = counters::roofline_of({data->timeline(), options}, options.ceilings);
  report::limit_depth(found.scopes, options, &Launches::scope);
  const auto lay_out = [&timeline = data->timeline(), found, top = options.top] {
    return report::roofline_view(timeline, found, top);
  };
  return {data->report(View::roofline, options, lay_out), found.kernels, found.scopes,
          found.devices};
}
