#include "export/html/page_rows.hpp"

#include "core/device/kernel_names.hpp"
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
        labels_(labels),
        is_communication_(collectives::communication_configs(timeline_)),
        work_(work_of_spans(timeline_)) {}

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
        const bool is_collective =
            step.cause == Cause::kernel && core::is_communication_kernel(name);
        entry->second = labels_.find(
            "step", is_collective ? "communication" : to_string(step.cause),
            is_named || step.name != no_index ? name : cause, no_index, json_of({{"cause", cause}}),
            is_named || step.name == no_index ? "" : cause + ": ");
      }
      row.push_back({step, entry->second, groups_.of_path[step.path]});
      row.back().on_path = true;
    }
    return {"", "Critical path", "path", {std::move(row)}};
  }

  /// The scopes of one queue's operations.
  std::vector<std::vector<PageEvent>> projected_rows(const std::vector<Index>& operations) {
    std::vector<std::vector<PageEvent>> rows;
    for (const std::vector<ProjectedScope>& scopes : project_scopes(timeline_, operations)) {
      std::vector<PageEvent>& row = rows.emplace_back();
      for (const ProjectedScope& scope : scopes) {
        const Index path = timeline_.spans[scope.span].path;
        PageEvent& event = row.emplace_back(
            PageEvent{scope, scope_label("projected", path), groups_.of_path[path]});
        event.span = scope.span;
        event.work = scope.work;
        event.is_derived = true;
      }
    }
    return rows;
  }

  /// `waits` are one queue's.
  std::vector<std::vector<PageEvent>> waiting_rows(
      const std::vector<const CollectiveWait*>& waits) {
    std::vector<std::vector<PageEvent>> rows;
    for (const CollectiveWait* wait : waits) {
      auto row = std::ranges::find_if(
          rows, [&](const auto& one) { return one.back().end <= wait->start; });
      if (row == rows.end()) row = rows.emplace(rows.end());
      const Index path = timeline_.spans[timeline_.operations[wait->operation].span].path;
      PageEvent& event = row->emplace_back(PageEvent{
          *wait, labels_.find("waiting", "waiting", "waits for " + wait->awaited, no_index),
          groups_.of_path[path]});
      event.operation = wait->operation;
      event.is_derived = true;
    }
    return rows;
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
      if (is_join) {
        event.label = label_of(slice, span.path, span.full_name, [&](const std::string& name) {
          return labels_.find("join", "host", name, no_index);
        });
      } else {
        event.label = scope_label("scope", span.path);
        event.span = slice.item;
        event.work = work_[slice.item];
      }
    } else if (slice.kind == SliceKind::call) {
      describe_call(slice, event);
    } else if (slice.is_packet()) {
      describe_packet(slice, event);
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

  /// A call's detail is not in its label, since each call can have another.
  Index scope_label(const char* type, Index path) {
    const auto [entry, added] = scope_labels_.try_emplace({type, path});
    if (added)
      entry->second = labels_.find(type, "host", timeline_.names[timeline_.paths[path].name],
                                   groups_.of_path[path]);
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

  void describe_packet(const Slice& slice, PageEvent& event) {
    const analysis::QueuePacket& packet = timeline_.packets[slice.item];
    const bool runs = slice.kind == SliceKind::packet;
    event.label = label_of(slice, packet.name, 0, [&](const std::string&) {
      return labels_.find("packet", runs ? "api_call" : "queued", timeline_.names[packet.name],
                          no_index, "{}", runs ? "packet: " : "queued packet: ");
    });
    event.scope = groups_.of_path[timeline_.spans[packet.span].path];
  }

  void describe_operation(const Slice& slice, PageEvent& event) {
    const analysis::DeviceOperation& operation = timeline_.operations[slice.item];
    event.is_derived = slice.kind == SliceKind::queued;
    const std::int64_t variant = operation.replayed ? 1 : 0;
    event.label = label_of(slice, operation.config, variant, [&](const std::string& name) {
      if (event.is_derived)
        return labels_.find("queued", "queued", timeline_.name_of(operation, demangle_), no_index,
                            "{}", "queued: ");
      const analysis::LaunchConfig& config = timeline_.configs[operation.config];
      Facts facts;
      add_facts_of_config(facts, timeline_, config);
      if (operation.replayed) facts.emplace_back("replayed", "for its counters");
      const char* tint = is_communication_[operation.config]       ? "communication"
                         : config.def.kind == ActivityKind::kernel ? "kernel"
                         : config.def.runs_on_host                 ? "host"
                                                                   : "copy";
      return labels_.find("operation", tint, name, groups_.of_config[operation.config],
                          json_of(facts));
    });
    event.scope = groups_.of_path[timeline_.spans[operation.span].path];
    event.call = operation.call;
    event.operation = slice.item;
    event.on_path = !event.is_derived && explanation_.operation_on_path[slice.item];
  }

  const Timeline& timeline_;
  const Explanation& explanation_;
  const PageTables::Groups& groups_;
  bool demangle_;
  PageLabels& labels_;
  std::vector<bool> is_communication_;
  std::vector<LaunchedWork> work_;
  std::map<std::pair<std::string_view, Index>, Index> scope_labels_;
  std::map<std::tuple<SliceKind, Index, std::int64_t>, Index> known_;
};

}  // namespace

Index PageLabels::find(const char* type, const std::string& tint, const std::string& name,
                       Index group, const std::string& facts, const std::string& prefix) {
  const Index text = this->name(name);
  JsonWriter json;
  json.begin_object().member("type", type).member("tint", tint).member("name", text);
  if (!prefix.empty()) json.member("prefix", prefix);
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
                                      const std::vector<CollectiveWait>& waits, bool demangle,
                                      PageLabels& labels) {
  const Timeline& timeline = process.timeline;
  RowMaker maker(process, groups, demangle, labels);
  std::vector<PageTrack> made;
  if (!process.explanation->steps.empty()) made.push_back(maker.path_track());
  std::unordered_map<Index, const CollectiveWait*> wait_in;
  for (const CollectiveWait& wait : waits) wait_in[wait.operation] = &wait;

  // A queue's waits and scopes follow the last lane of its operations.
  std::vector<Index> operations;
  const auto finish_queue = [&] {
    if (operations.empty()) return;
    std::ranges::sort(operations);
    std::vector<const CollectiveWait*> own_waits;
    for (const Index operation : operations) {
      if (const auto wait = wait_in.find(operation); wait != wait_in.end())
        own_waits.push_back(wait->second);
    }
    const std::string heading = made.back().heading;
    const std::string name = made.back().name;
    if (!own_waits.empty())
      made.push_back({heading, name + " waiting", "waiting", maker.waiting_rows(own_waits)});
    if (auto rows = maker.projected_rows(std::exchange(operations, {})); !rows.empty())
      made.push_back({heading, name + " scopes", "projected", std::move(rows)});
  };
  for (const Track& track : tracks_of(process, queued_lanes)) {
    if (track.lane == 0) {
      finish_queue();
      const std::string heading =
          track.queue != no_index ? title_of(timeline.devices[timeline.queues[track.queue].device])
                                  : "Host";
      // The page counts no packet as work, and lists none among the events.
      made.push_back(
          {heading, track.name,
           track.slices.front().kind == SliceKind::packet ? "packets" : name_of(track.kind)});
    }
    std::vector<std::vector<PageEvent>>& rows = made.back().rows;
    const std::size_t first = rows.size();
    walk(
        track,
        [&](const Slice& slice, std::size_t depth) {
          if (first + depth == rows.size()) rows.emplace_back();
          rows[first + depth].push_back(maker.event_of(slice));
          if (track.kind == TrackKind::running && !slice.is_packet())
            operations.push_back(slice.item);
        },
        [](const Slice&) {});
  }
  finish_queue();
  return made;
}

}  // namespace gpuprof::exporting
