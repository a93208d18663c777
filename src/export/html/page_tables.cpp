#include "export/html/page_tables.hpp"

#include <gpuprof/error.hpp>

#include <algorithm>
#include <cmath>

#include "analysis/aggregate/stats.hpp"
#include "analysis/formatting/short_names.hpp"
#include "analysis/timeline/work.hpp"

namespace gpuprof::exporting {
namespace {

constexpr std::size_t most_page_rows = 500'000;  // a browser's strings end at 512 MB

/// What fits the tables' first column in a laptop's window.
constexpr std::size_t page_name_width = 64;

template <class Map, class Key>
Index find_in(const Map& groups, const Key& key) {
  const auto found = groups.find(key);
  return found != groups.end() ? found->second : no_index;
}

report::Cell figure_of(const std::optional<Durations>& time, std::int64_t Durations::*figure) {
  return time ? report::Cell((*time).*figure) : report::Cell();
}

JsonWriter& write_durations(JsonWriter& json, std::uint64_t calls,
                            const std::optional<Durations>& time, bool has_median = true) {
  return json.member("calls", calls)
      .member("total", figure_of(time, &Durations::total_ns))
      .member("mean", figure_of(time, &Durations::mean_ns))
      .member("median", has_median ? figure_of(time, &Durations::median_ns) : report::Cell())
      .member("min", figure_of(time, &Durations::min_ns))
      .member("max", figure_of(time, &Durations::max_ns));
}

void write_operator(JsonWriter& json, const FlatScope& row) {
  json.begin_object()
      .member("name", printable(row.name))
      .member("calls", row.calls)
      .member("host", row.host_ns)
      .member("median", figure_of(row.host_per_call, &Durations::median_ns))
      .member("max", figure_of(row.host_per_call, &Durations::max_ns))
      .member("gpu", row.gpu_ns)
      .member("ownGpu", row.own_gpu_ns)
      .member("kernels", row.kernels)
      .end();
}

}  // namespace

std::optional<std::int64_t> traced_or_replayed_length(const Timeline& timeline,
                                                      const analysis::DeviceOperation& operation) {
  return operation.kept() ? operation.length() : analysis::replayed_length(timeline, operation);
}

Index PageTables::Groups::of(const analysis::HostCall& call) const {
  return call.nested ? no_index : find_in(of_call, std::pair(call.name, call.backend));
}

PageTables::Rows::Rows(const analysis::Totals& totals, const analysis::DeclaredFacts& facts,
                       bool demangle)
    : activities(analysis::activity_stats(totals, {.demangle = demangle})),
      calls(analysis::api_stats(totals, facts, {.demangle = demangle})),
      scopes(analysis::scope_stats(totals, demangle)),
      operators(analysis::flat_scope_stats(totals)) {
  std::erase_if(scopes,
                [](const ScopeStats& row) { return row.calls == 0 && row.operations == 0; });
}

PageTables::PageTables(const ExportModel& model) : model_(model) {
  analysis::Totals totals;
  analysis::DeclaredFacts facts;
  for (const Process& process : model.processes) {
    totals.add(process.timeline.totals, 0);
    facts.merge(process.timeline.facts);
  }
  all_ = Rows(totals, facts, model.options.demangle);
  if (all_.size() > most_page_rows) {
    throw Error(
        "the profile has over 500,000 different names and scope paths, which is the page's limit: "
        "choose a scope or a time, or export to sqlite");
  }
  has_room_for_each_process_ = all_.size() * model.processes.size() <= most_page_rows;

  Index group = 0;
  for (const ActivityStats& row : all_.activities)
    activity_groups_[{row.name, row.kind, row.backend}] = group++;
  for (const ApiStats& row : all_.calls) call_groups_[{row.name, row.backend}] = group++;
  std::vector<Index> open;
  for (const ScopeStats& row : all_.scopes) {
    open.resize(std::max<std::size_t>(row.path.size(), 1) - 1, no_index);
    parents_.push_back(open.empty() ? no_index : open.back());
    (row.path.empty() ? no_scope_group_ : scope_groups_[{parents_.back(), row.path.back()}]) =
        group;
    open.push_back(group++);
  }
  for (const Process& process : model.processes) groups_.push_back(find_groups(process.timeline));
}

PageTables::Groups PageTables::find_groups(const Timeline& timeline) const {
  const analysis::Names& names = timeline.names;
  Groups found{{no_index}, {}, {}};
  for (Index path = analysis::root_path + 1; path < timeline.paths.size(); ++path) {
    const analysis::Path& node = timeline.paths[path];
    const Index parent = found.of_path[node.parent];
    const bool is_orphan = parent == no_index && node.parent != analysis::root_path;
    found.of_path.push_back(
        is_orphan ? no_index : find_in(scope_groups_, std::pair(parent, names[node.name])));
  }
  found.of_path[analysis::root_path] = no_scope_group_;
  for (const analysis::LaunchConfig& config : timeline.configs) {
    found.of_config.push_back(
        find_in(activity_groups_, std::tuple(names[config.shown_name(model_.options.demangle)],
                                             config.def.kind, names[config.backend])));
  }
  for (const analysis::HostCall& call : timeline.calls) {
    const auto [entry, added] = found.of_call.try_emplace({call.name, call.backend});
    if (added)
      entry->second = find_in(call_groups_, std::pair(names[call.name], names[call.backend]));
  }
  return found;
}

std::vector<PageTables::Spread> PageTables::count_durations(std::size_t first,
                                                            std::size_t stop) const {
  std::vector<Spread> spreads(all_.size());
  const auto for_each_duration = [&](auto visit) {
    for (std::size_t process = first; process < stop; ++process) {
      const Timeline& timeline = model_.processes[process].timeline;
      const Groups& groups = groups_[process];
      const auto take = [&](std::int64_t length, Index group) {
        if (group != no_index) visit(spreads[group], length);
      };
      for (const analysis::Span& span : timeline.spans) {
        if (is_scope_call(span) && span.kept()) take(span.length(), groups.of_path[span.path]);
      }
      for (const analysis::HostCall& call : timeline.calls) {
        if (call.kept()) take(call.length(), groups.of(call));
      }
      for (const analysis::DeviceOperation& operation : timeline.operations) {
        if (const auto length = traced_or_replayed_length(timeline, operation))
          take(*length, groups.of_config[operation.config]);
      }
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
  return spreads;
}

void PageTables::write_totals(JsonWriter& json, const Rows& rows,
                              const std::vector<Spread>& spreads) const {
  const auto write_row = [&](Index group, const auto& write_figures) {
    if (group == no_index) return;
    json.new_line(1).begin_object().member("group", group);
    write_figures();
    json.key("histogram");
    if (const Spread& spread = spreads[group]; spread.max < 0) {
      json.null();
    } else {
      json.begin_object().member("min", spread.min).member("max", spread.max);
      json.member("counts", spread.counts).end();
    }
    json.end();
  };
  json.key("totals").begin_object().key("figures").begin_array();
  for (const ActivityStats& row : rows.activities) {
    write_row(find_in(activity_groups_, std::tuple(row.name, row.kind, row.backend)), [&] {
      // The medians of the traced and the replayed launches do not give the median of all.
      write_durations(json, row.calls, analysis::traced_and_replayed(row),
                      !row.time || !row.replayed_time)
          .member("bytes", row.kind != ActivityKind::kernel ? row.bytes : std::nullopt);
      if (row.replayed_time) json.member("replayed", row.replayed_time->count);
    });
  }
  for (const ApiStats& row : rows.calls) {
    write_row(find_in(call_groups_, std::pair(row.name, row.backend)),
              [&] { write_durations(json, row.calls, row.time).member("partial", row.partial); });
  }
  for (const ScopeStats& row : rows.scopes) {
    Index group = no_index;
    for (const std::string& name : row.path) {
      group = find_in(scope_groups_, std::pair(group, name));
      if (group == no_index) break;
    }
    write_row(row.path.empty() ? no_scope_group_ : group, [&] {
      json.member("calls", row.path.empty() ? report::Cell() : report::Cell(row.calls))
          .member("total", row.host_ns)
          .member("gpu", row.gpu_ns)
          .member("busy", row.gpu_busy_ns)
          .member("span", row.gpu_span_ns)
          .member("kernels", row.kernels)
          .member("copies", row.copies);
    });
  }
  json.end().array("operators", rows.operators, 1, write_operator).end();
}

void PageTables::write_process(JsonWriter& json, std::size_t process) const {
  if (groups_.size() == 1 || !has_room_for_each_process_) return void(json.key("totals").null());
  const Timeline& timeline = model_.processes[process].timeline;
  write_totals(json, Rows(timeline.totals, timeline.facts, model_.options.demangle),
               count_durations(process, process + 1));
}

void PageTables::write(JsonWriter& json) const {
  formatting::ShortNames short_names;
  for (const Process& process : model_.processes) {
    const analysis::Names& names = process.timeline.names;
    for (const analysis::LaunchConfig& config : process.timeline.configs) {
      if (config.def.kind == ActivityKind::kernel && model_.options.demangle)
        short_names.add(names[config.name], names[config.mangled_name]);
    }
  }
  for (const ActivityStats& row : all_.activities) {
    if (row.kind == ActivityKind::kernel && model_.options.demangle) short_names.add(row.name);
  }

  const auto begin_group = [&](const char* type, const std::string& name) -> JsonWriter& {
    return json.new_line(1).begin_object().member("type", type).member("name", printable(name));
  };
  json.key("groups").begin_array();
  for (const ActivityStats& row : all_.activities) {
    begin_group("operation", row.name)
        .member("kind", to_string(row.kind))
        .member("backend", printable(row.backend));
    if (short_names.has(row.name))
      json.member("short", printable(short_names.fit(row.name, page_name_width)));
    json.end();
  }
  for (const ApiStats& row : all_.calls) begin_group("call", row.name).end();
  for (std::size_t index = 0; index < all_.scopes.size(); ++index) {
    const ScopePath& path = all_.scopes[index].path;
    begin_group("scope", path.empty() ? "(no scope)" : path.back())
        .member("parent", position_or_minus_one(parents_[index]))
        .end();
  }
  write_totals(json.end(), all_, count_durations(0, groups_.size()));
}

}  // namespace gpuprof::exporting
