#include "export/html/page_tables.hpp"

#include <gpuprof/error.hpp>

#include <algorithm>
#include <cmath>

#include "analysis/aggregate/stats.hpp"

namespace gpuprof::exporting {
namespace {

template <class Map, class Key>
Index find_in(const Map& groups, const Key& key) {
  const auto found = groups.find(key);
  return found != groups.end() ? found->second : no_index;
}

JsonWriter& begin_row(JsonWriter& json, const char* type, const std::string& name,
                      std::uint64_t calls, const std::optional<Durations>& time) {
  const auto of = [&](std::int64_t Durations::*figure) {
    return time ? report::Cell((*time).*figure) : report::Cell();
  };
  return json.new_line(1)
      .begin_object()
      .member("type", type)
      .member("name", printable(name))
      .member("calls", calls)
      .member("total", of(&Durations::total_ns))
      .member("mean", of(&Durations::mean_ns))
      .member("median", of(&Durations::median_ns))
      .member("min", of(&Durations::min_ns))
      .member("max", of(&Durations::max_ns));
}

}  // namespace

Index PageTables::Groups::of(const analysis::HostCall& call) const {
  return call.nested ? no_index : find_in(of_call, std::pair(call.name, call.backend));
}

PageTables::PageTables(const ExportModel& model) {
  analysis::Totals totals;
  analysis::DeclaredFacts facts;
  for (const Process& process : model.processes) {
    totals.add(process.timeline.totals, 0);
    facts.merge(process.timeline.facts);
  }
  const ReportOptions options{.demangle = model.options.demangle};
  activities_ = analysis::activity_stats(totals, options);
  calls_ = analysis::api_stats(totals, facts, options);
  scopes_ = analysis::scope_stats(totals, options.demangle);
  std::erase_if(scopes_,
                [](const ScopeStats& row) { return row.calls == 0 && row.operations == 0; });

  constexpr std::size_t most_rows = 500'000;  // a browser's strings end at 512 MB
  if (activities_.size() + calls_.size() + scopes_.size() > most_rows) {
    throw Error(
        "the profile has over 500,000 different names and scope paths, which is the page's limit: "
        "choose a scope or a time, or export to sqlite");
  }

  Index group = 0;
  for (const ActivityStats& row : activities_)
    activity_groups_[{row.name, row.kind, row.backend}] = group++;
  for (const ApiStats& row : calls_) call_groups_[{row.name, row.backend}] = group++;
  std::vector<Index> open;
  for (const ScopeStats& row : scopes_) {
    open.resize(std::max<std::size_t>(row.path.size(), 1) - 1, no_index);
    parents_.push_back(open.empty() ? no_index : open.back());
    if (!row.path.empty()) scope_groups_[{parents_.back(), row.path.back()}] = group;
    open.push_back(group++);
  }
  spreads_.resize(group);
  for (const Process& process : model.processes)
    groups_.push_back(find_groups(process.timeline, options.demangle));
  count_durations(model);
}

PageTables::Groups PageTables::find_groups(const Timeline& timeline, bool demangle) const {
  const analysis::Names& names = timeline.names;
  Groups found{{no_index}, {}, {}};
  for (Index path = analysis::root_path + 1; path < timeline.paths.size(); ++path) {
    const analysis::Path& node = timeline.paths[path];
    const Index parent = found.of_path[node.parent];
    const bool is_orphan = parent == no_index && node.parent != analysis::root_path;
    found.of_path.push_back(
        is_orphan ? no_index : find_in(scope_groups_, std::pair(parent, names[node.name])));
  }
  if (!scopes_.empty() && scopes_.back().path.empty())
    found.of_path[analysis::root_path] = static_cast<Index>(spreads_.size() - 1);
  for (const analysis::LaunchConfig& config : timeline.configs) {
    found.of_config.push_back(
        find_in(activity_groups_, std::tuple(names[demangle ? config.name : config.mangled_name],
                                             config.def.kind, names[config.backend])));
  }
  for (const analysis::HostCall& call : timeline.calls) {
    const auto [entry, added] = found.of_call.try_emplace({call.name, call.backend});
    if (added)
      entry->second = find_in(call_groups_, std::pair(names[call.name], names[call.backend]));
  }
  return found;
}

void PageTables::count_durations(const ExportModel& model) {
  const auto for_each_duration = [&](auto visit) {
    for (std::size_t process = 0; process < groups_.size(); ++process) {
      const Timeline& timeline = model.processes[process].timeline;
      const Groups& groups = groups_[process];
      const auto take = [&](const analysis::Timed& event, Index group) {
        if (event.kept() && group != no_index) visit(spreads_[group], event.length());
      };
      for (const analysis::Span& span : timeline.spans) {
        if (is_scope_call(span)) take(span, groups.of_path[span.path]);
      }
      for (const analysis::HostCall& call : timeline.calls) take(call, groups.of(call));
      for (const analysis::DeviceOperation& operation : timeline.operations)
        take(operation, groups.of_config[operation.config]);
    }
  };
  for_each_duration([](Spread& spread, std::int64_t length) {
    spread.min = spread.max < 0 ? length : std::min(spread.min, length);
    spread.max = std::max(spread.max, length);
  });
  // The bins are logarithmic, since one slow call often takes a thousand times the usual time.
  for_each_duration([](Spread& spread, std::int64_t length) {
    const auto above_min = [&](std::int64_t ns) {
      return std::log((static_cast<double>(ns) + 1) / (static_cast<double>(spread.min) + 1));
    };
    const double whole = above_min(spread.max);
    const double share = whole > 0 ? above_min(length) / whole : 0.5;
    ++spread.counts[std::min(static_cast<std::size_t>(share * bins), bins - 1)];
  });
}

void PageTables::end_row(JsonWriter& json, std::size_t group) const {
  const Spread& spread = spreads_[group];
  json.key("histogram");
  if (spread.max < 0) {
    json.null();
  } else {
    json.begin_object().member("min", spread.min).member("max", spread.max);
    json.member("counts", spread.counts).end();
  }
  json.end();
}

void PageTables::write(JsonWriter& json) const {
  std::size_t group = 0;
  json.begin_array();
  for (const ActivityStats& row : activities_) {
    begin_row(json, "operation", row.name, row.calls, row.time)
        .member("kind", to_string(row.kind))
        .member("backend", printable(row.backend))
        .member("bytes", row.kind != ActivityKind::kernel ? row.bytes : std::nullopt);
    end_row(json, group++);
  }
  for (const ApiStats& row : calls_) {
    begin_row(json, "call", row.name, row.calls, row.time).member("partial", row.partial);
    end_row(json, group++);
  }
  for (std::size_t index = 0; index < scopes_.size(); ++index) {
    const ScopeStats& row = scopes_[index];
    json.new_line(1)
        .begin_object()
        .member("type", "scope")
        .member("name", row.path.empty() ? "(no scope)" : printable(row.path.back()))
        .member("parent", position_or_minus_one(parents_[index]))
        .member("calls", row.path.empty() ? report::Cell() : report::Cell(row.calls))
        .member("total", row.host_ns)
        .member("gpu", row.gpu_ns)
        .member("busy", row.gpu_busy_ns)
        .member("span", row.gpu_span_ns)
        .member("kernels", row.kernels)
        .member("copies", row.copies);
    end_row(json, group++);
  }
  json.end();
}

}  // namespace gpuprof::exporting
