#include "export/html/page_rows.hpp"

#include "export/model/slice_text.hpp"
#include "report/views/cause_tables.hpp"

namespace gpuprof::exporting {
namespace {

constexpr Index queued_lanes = 3;

std::string json_of(const Facts& facts) {
  JsonWriter json;
  json.begin_object();
  for (const auto& [key, value] : facts) {
    if (const auto* path = value.get<ScopePath>()) {
      json.member(key, printable(report::label_of(*path)));
    } else {
      json.member(key, value);
    }
  }
  return json.end().take();
}

const char* name_of(TrackKind kind) {
  constexpr std::array names{"stack", "beside", "running", "queued", "untimed"};
  return names.at(raw(kind));
}

class RowMaker {
 public:
  RowMaker(const Process& process, const PageTables::Groups& groups, bool demangle,
           PageLabels& labels)
      : timeline_(process.timeline),
        explanation_(process.explanation.value()),
        groups_(groups),
        demangle_(demangle),
        labels_(labels) {}

  PageTrack path_track() {
    std::vector<PageEvent> row;
    std::map<std::pair<Cause, Index>, Index> known;
    for (const PathStep& step : explanation_.steps) {
      const auto [entry, added] = known.try_emplace({step.cause, step.name});
      if (added) {
        const std::string cause = report::label_of(step.cause);
        const std::string name = critical_path::text_of(timeline_, step.cause, step.name);
        const bool is_named = step.cause == Cause::kernel || step.cause == Cause::copy ||
                              step.cause == Cause::api_call ||
                              (step.cause == Cause::host && step.name != no_index);
        entry->second = labels_.find("step", to_string(step.cause),
                                     is_named                ? name
                                     : step.name == no_index ? cause
                                                             : cause + ": " + name,
                                     no_index, json_of({{"cause", cause}}));
      }
      row.push_back({step, entry->second, groups_.of_path[step.path]});
      row.back().on_path = true;
    }
    return {"", "Critical path", "path", {std::move(row)}};
  }

  PageEvent event_of(const Slice& slice) {
    PageEvent event{slice};
    event.counts = slice.is_event();
    event.timing = timing_of(timeline_, slice).value_or(Timing::kept);
    if (slice.kind == SliceKind::scope || slice.kind == SliceKind::join) {
      const bool is_join = slice.kind == SliceKind::join;
      const analysis::Span& span =
          timeline_.spans[is_join ? timeline_.joins[slice.item].span : slice.item];
      event.scope = groups_.of_path[span.path];
      event.cut = !is_join && (span.cut || span.carried);
      event.label = label_of(slice, span.path, 0, [&](const std::string& name) {
        return labels_.find(is_join ? "join" : "scope", "host", name,
                            is_join ? no_index : event.scope);
      });
    } else if (slice.kind == SliceKind::call) {
      describe_call(slice, event);
    } else {
      describe_operation(slice, event);
    }
    return event;
  }

 private:
  template <class Make>
  Index label_of(const Slice& slice, Index subject, std::int64_t variant, Make&& make) {
    const auto [entry, added] = known_.try_emplace({slice.kind, subject, variant});
    if (added) entry->second = make(name_of(timeline_, slice, demangle_));
    return entry->second;
  }

  void describe_call(const Slice& slice, PageEvent& event) {
    const analysis::HostCall& call = timeline_.calls[slice.item];
    const Index group = groups_.of(call);
    const auto variant = static_cast<std::int64_t>(
        (std::uint64_t{group} << 32) | static_cast<std::uint32_t>(call.result.value_or(0)));
    event.label = label_of(slice, call.name, variant, [&](const std::string& name) {
      Facts facts;
      if (call.result.value_or(0) != 0)
        facts.emplace_back("result", std::int64_t{call.result.value_or(0)});
      return labels_.find("call", timeline_.facts.role(name).synchronises ? "wait" : "api_call",
                          name, group, json_of(facts));
    });
    event.scope = groups_.of_path[timeline_.spans[call.span].path];
    event.call = slice.item;
    event.is_call = true;
    event.on_path = explanation_.call_on_path[slice.item];
  }

  void describe_operation(const Slice& slice, PageEvent& event) {
    const analysis::DeviceOperation& operation = timeline_.operations[slice.item];
    event.is_queued = slice.kind == SliceKind::queued;
    event.label = label_of(slice, operation.config, 0, [&](const std::string& name) {
      if (event.is_queued) return labels_.find("queued", "queued", name, no_index);
      const analysis::LaunchConfig& config = timeline_.configs[operation.config];
      Facts facts;
      add_facts_of_config(facts, timeline_, config);
      return labels_.find("operation", config.def.kind == ActivityKind::kernel ? "kernel" : "copy",
                          name, groups_.of_config[operation.config], json_of(facts));
    });
    event.scope = groups_.of_path[timeline_.spans[operation.span].path];
    event.call = operation.call;
    event.operation = slice.item;
    event.on_path = !event.is_queued && explanation_.operation_on_path[slice.item];
  }

  const Timeline& timeline_;
  const Explanation& explanation_;
  const PageTables::Groups& groups_;
  bool demangle_;
  PageLabels& labels_;
  std::map<std::tuple<SliceKind, Index, std::int64_t>, Index> known_;
};

}  // namespace

Index PageLabels::find(const char* type, const std::string& tint, const std::string& name,
                       Index group, const std::string& facts) {
  const Index text = names_.intern(printable(name));
  JsonWriter json;
  json.begin_object().member("type", type).member("tint", tint).member("name", text);
  json.member("group", position_or_minus_one(group)).key("facts").raw(facts).end();
  const Index label = labels_.intern(json.take());
  if (label == numbers_.size()) numbers_.push_back(no_index);
  return label;
}

Index PageLabels::use(Index label) {
  if (numbers_[label] == no_index) numbers_[label] = analysis::add_to(used_, label);
  return numbers_[label];
}

void PageLabels::write(JsonWriter& json) const {
  json.key("names").begin_array();
  for (Index name = 0; name < names_.size(); ++name) json.new_line(1).value(names_[name]);
  json.end().key("labels").begin_array();
  for (const Index label : used_) json.new_line(1).raw(labels_[label]);
  json.end();
}

std::vector<PageTrack> page_tracks_of(const Process& process, const PageTables::Groups& groups,
                                      bool demangle, PageLabels& labels) {
  const Timeline& timeline = process.timeline;
  RowMaker maker(process, groups, demangle, labels);
  std::vector<PageTrack> made;
  if (!process.explanation->steps.empty()) made.push_back(maker.path_track());
  for (const Track& track : tracks_of(process, queued_lanes)) {
    if (track.lane == 0) {
      const std::string heading =
          track.queue != no_index ? title_of(timeline.devices[timeline.queues[track.queue].device])
                                  : "Host";
      made.push_back({heading, track.name, name_of(track.kind)});
    }
    std::vector<std::vector<PageEvent>>& rows = made.back().rows;
    const std::size_t first = rows.size();
    walk(
        track,
        [&](const Slice& slice, std::size_t depth) {
          if (first + depth == rows.size()) rows.emplace_back();
          rows[first + depth].push_back(maker.event_of(slice));
        },
        [](const Slice&) {});
  }
  return made;
}

}  // namespace gpuprof::exporting
