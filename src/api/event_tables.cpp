#include "api/event_tables.hpp"

#include "analysis/timeline/event_values.hpp"
#include "api/c_calls.hpp"
#include "api/columns.hpp"
#include "options/parsing.hpp"
#include "report/profile_data.hpp"

namespace gpuprof::api {
namespace {

using analysis::Index;
using analysis::Timeline;

/// Columns are declared with a function of an event. They are then filled together, a few thousand
/// rows at a time, so that the events stay in the cache.
template <class Event>
class EventColumns {
 public:
  explicit EventColumns(std::vector<const Event*> events) : events_(std::move(events)) {}

  /// `read` gives a whole number or a bool, which may be optional.
  template <class Read>
  void number(std::string name, Read read) {
    constexpr bool is_flag =
        std::is_same_v<std::decay_t<std::invoke_result_t<Read, const Event&>>, bool>;
    add(std::move(name), is_flag ? GPUPROF_COLUMN_BOOL : GPUPROF_COLUMN_INT64,
        [read](ColumnBuilder& column, std::size_t row, const Event& event) {
          if (const std::optional value = std::invoke(read, event)) column.set(row, *value);
        });
  }

  /// `key_of` gives a small index. Events with the same index have the same text, so `read` is
  /// called only for the first. It gives a string or a path, which may be optional.
  template <class Key, class Read>
  void text(std::string name, Key key_of, Read read) {
    using Value = std::decay_t<decltype(*std::optional(read(*events_[0])))>;
    static constexpr std::int32_t unseen = -2;
    add(std::move(name),
        std::is_same_v<Value, ScopePath> ? GPUPROF_COLUMN_TEXT_LIST : GPUPROF_COLUMN_TEXT,
        [key_of, read, codes = std::vector<std::int32_t>()](ColumnBuilder& column, std::size_t row,
                                                            const Event& event) mutable {
          const auto key = static_cast<std::size_t>(std::invoke(key_of, event));
          if (key >= codes.size()) codes.resize(key + 1, unseen);
          if (codes[key] == unseen) {
            const std::optional value = read(event);
            codes[key] = value ? column.code_of(*value) : -1;
          }
          if (codes[key] >= 0) column.set_code(row, codes[key]);
        });
  }

  /// A string or a path that each event holds itself.
  template <class Value>
  void own_text(std::string name, Value Event::*field) {
    add(std::move(name),
        std::is_same_v<Value, ScopePath> ? GPUPROF_COLUMN_TEXT_LIST : GPUPROF_COLUMN_TEXT,
        [field](ColumnBuilder& column, std::size_t row, const Event& event) {
          column.set(row, event.*field);
        });
  }

  template <class Read>
  void enumerator(std::string name, Read read) {
    text(std::move(name), read,
         [read](const Event& event) { return to_string(std::invoke(read, event)); });
  }

  /// `read` gives an index of the timeline's names.
  template <class Read>
  void name(std::string name, const Timeline& timeline, Read read) {
    text(std::move(name), read, [&timeline, read](const Event& event) {
      return timeline.names[std::invoke(read, event)];
    });
  }

  /// `read` gives an index of the timeline's paths.
  template <class Read>
  void path(std::string name, const Timeline& timeline, Read read) {
    text(std::move(name), read, [&timeline, read](const Event& event) {
      return timeline.path_names(std::invoke(read, event));
    });
  }

  void times() {
    number("start_ns", analysis::start_of);
    number("duration_ns", analysis::length_of);
  }

  void thread(const Timeline& timeline) {
    number("thread", [&timeline](const Event& event) { return timeline.threads[event.thread].id; });
    text("thread_name", &Event::thread, [&timeline](const Event& event) {
      const std::string& given = timeline.names[timeline.threads[event.thread].name];
      return given.empty() ? std::nullopt : std::optional(given);
    });
  }

  template <class Set>
  void add(std::string name, gpuprof_column_type type, Set set) {
    ColumnBuilder& column = columns_.emplace_back(std::move(name), type, events_.size());
    fillers_.push_back([this, &column, set](std::size_t first, std::size_t end) mutable {
      for (std::size_t row = first; row < end; ++row) set(column, row, *events_[row]);
    });
  }

  gpuprof_table* finish() {
    constexpr std::size_t batch = 2048;
    for (std::size_t first = 0; first < events_.size(); first += batch) {
      for (const auto& fill : fillers_) fill(first, std::min(first + batch, events_.size()));
    }
    return new gpuprof_table(events_.size(), std::move(columns_));
  }

 private:
  std::vector<const Event*> events_;
  std::deque<ColumnBuilder> columns_;
  std::vector<std::function<void(std::size_t first, std::size_t end)>> fillers_;
};

void require_events(const Timeline& timeline) {
  if (timeline.lacks_events())
    throw Error(
        "the profile kept totals and no single events: record without Options::summary_only");
}

template <class Event, class Wanted>
std::vector<const Event*> ordered_events(const std::vector<Event>& events, Wanted wanted) {
  std::vector<const Event*> chosen;
  for (const Event& event : events) {
    if (wanted(event)) chosen.push_back(&event);
  }
  // The order is that of analysis::in_time_order, which most events are in already.
  const auto times = [](const Event* event) { return std::pair(event->start, -event->end); };
  if (!std::ranges::is_sorted(chosen, {}, times)) std::ranges::stable_sort(chosen, {}, times);
  return chosen;
}

template <class Event>
std::vector<const Event*> events_inside(const Timeline& timeline, const std::vector<Event>& events,
                                        const ScopePath* scope) {
  require_events(timeline);
  const std::vector<bool> inside =
      scope != nullptr ? paths_inside(timeline, *scope) : std::vector(timeline.paths.size(), true);
  return ordered_events(
      events, [&](const Event& event) { return inside[timeline.spans[event.span].path]; });
}

template <class Event>
std::vector<const Event*> pointers_to(const std::vector<Event>& events) {
  std::vector<const Event*> pointers;
  pointers.reserve(events.size());
  for (const Event& event : events) pointers.push_back(&event);
  return pointers;
}

void add_counters(EventColumns<analysis::DeviceOperation>& columns, const Timeline& timeline) {
  std::map<std::string, Index> metrics;
  for (const auto& values : timeline.counters) {
    for (const auto& [metric, value] : values) metrics.try_emplace(timeline.names[metric], metric);
  }
  for (const auto& [text, metric] : metrics) {
    columns.add("counters." + text, GPUPROF_COLUMN_DOUBLE,
                [&timeline, wanted = metric](ColumnBuilder& column, std::size_t row,
                                             const auto& operation) {
                  if (operation.counters == analysis::no_index) return;
                  for (const auto& [name, value] : timeline.counters[operation.counters]) {
                    if (name == wanted) return column.set(row, value);
                  }
                });
  }
}

gpuprof_table* new_scope_call_table(const Timeline& timeline) {
  using analysis::Span;
  EventColumns columns(ordered_events(timeline.spans, [](const Span& span) {
    return span.path != analysis::root_path && !span.graph_only;
  }));
  columns.name("name", timeline, [&](const Span& span) { return timeline.paths[span.path].name; });
  columns.path("path", timeline, &Span::path);
  columns.times();
  columns.thread(timeline);
  columns.number("cut", [](const Span& span) { return span.cut || span.carried; });
  columns.text(
      "detail",
      [](const Span& span) {
        return span.full_name == analysis::no_index ? 0 : span.full_name + 1;
      },
      [&](const Span& span) { return timeline.detail_of(span); });
  return columns.finish();
}

gpuprof_table* new_wait_table(const std::vector<Wait>& waits) {
  EventColumns columns(pointers_to(waits));
  columns.enumerator("kind", &Wait::kind);
  columns.own_text("backend", &Wait::backend);
  columns.number("correlation", &Wait::correlation);
  columns.number("stream", &Wait::stream);
  columns.number("awaited_correlation", &Wait::awaited_correlation);
  columns.number("awaited_stream", &Wait::awaited_stream);
  return columns.finish();
}

gpuprof_table* new_allocation_table(const std::vector<Allocation>& allocations) {
  EventColumns columns(pointers_to(allocations));
  columns.own_text("backend", &Allocation::backend);
  columns.enumerator("memory", &Allocation::memory);
  columns.number("device", &Allocation::device);
  columns.number("bytes", &Allocation::bytes);
  columns.number("start_ns", &Allocation::start_ns);
  columns.number("freed_ns", &Allocation::freed_ns);
  columns.own_text("scope", &Allocation::scope);
  return columns.finish();
}

}  // namespace

std::vector<bool> paths_inside(const Timeline& timeline, const ScopePath& path) {
  // Whether each path agrees with the wanted one as far as both go. Parents come first.
  std::vector<bool> agrees(timeline.paths.size(), true);
  std::vector<bool> inside(timeline.paths.size(), path.empty());
  for (Index index = analysis::root_path + 1; index < agrees.size(); ++index) {
    const analysis::Path& node = timeline.paths[index];
    agrees[index] = agrees[node.parent] &&
                    (node.depth > path.size() ? !path.empty()
                                              : timeline.names[node.name] == path[node.depth - 1]);
    inside[index] = agrees[index] && node.depth >= path.size();
  }
  return inside;
}

gpuprof_table* new_activity_table(const Timeline& timeline, const ScopePath* scope) {
  using Operation = analysis::DeviceOperation;
  using Def = core::LaunchConfigDef;
  const auto config = [&](const Operation& one) -> const auto& {
    return timeline.configs[one.config];
  };
  const auto def = [=](auto field) {
    return [=](const Operation& one) { return config(one).def.*field; };
  };
  const auto queue = [&](const Operation& one) -> const auto& {
    return timeline.queues[one.queue];
  };
  const auto device = [&](const Operation& one) -> const auto& {
    return timeline.devices[timeline.device_of(one)];
  };

  EventColumns columns(events_inside(timeline, timeline.operations, scope));
  columns.name("name", timeline, [=](const Operation& one) { return config(one).name; });
  columns.enumerator("kind", def(&Def::kind));
  columns.times();
  columns.path("scope", timeline, [&](const Operation& one) {
    Index span = one.span;
    while (timeline.spans[span].graph_only) span = timeline.spans[span].parent;
    return timeline.spans[span].path;
  });
  columns.number("bytes", &Operation::bytes);
  columns.name("backend", timeline, [=](const Operation& one) { return config(one).backend; });
  columns.enumerator("timing", &Operation::timing);
  columns.number("device", [=](const Operation& one) { return device(one).index; });
  columns.text("device_name", &Operation::queue,
               [=](const Operation& one) { return device(one).name; });
  columns.number("context", [=](const Operation& one) { return queue(one).context; });
  columns.number("stream", [=](const Operation& one) { return queue(one).stream; });
  columns.number("correlation", &Operation::correlation);
  for (const auto& [name, field] : {std::pair("grid", &Def::grid),
                                    {"block", &Def::block},
                                    {"global_size", &Def::global_size}}) {
    for (const auto& [suffix, axis] :
         {std::pair("_x", &Dim3::x), {"_y", &Dim3::y}, {"_z", &Dim3::z}}) {
      columns.number(std::string(name) + suffix,
                     [config, which = field, along = axis](const Operation& one) {
                       const std::optional<Dim3>& size = config(one).def.*which;
                       return size ? std::optional((*size).*along) : std::nullopt;
                     });
    }
  }
  for (const auto& [name, field] : {std::pair("registers", &Def::registers),
                                    {"static_shared_bytes", &Def::static_shared_bytes},
                                    {"dynamic_shared_bytes", &Def::dynamic_shared_bytes},
                                    {"local_memory_bytes", &Def::local_memory_bytes},
                                    {"source_device", &Def::source_device},
                                    {"destination_device", &Def::destination_device}})
    columns.number(name, def(field));
  for (const auto& [name, field] : {std::pair("source_memory", &Def::source_memory),
                                    {"destination_memory", &Def::destination_memory}}) {
    columns.text(name, def(field), [kind_of = def(field)](const Operation& one) {
      const MemoryKind kind = kind_of(one);
      return kind != MemoryKind::unknown ? std::optional(to_string(kind)) : std::nullopt;
    });
  }
  columns.text("captured_in", &Operation::config,
               [&](const Operation& one) { return analysis::capturing_scope(timeline, one); });
  columns.number("scope_inferred",
                 [&](const Operation& one) { return analysis::has_inferred_scope(timeline, one); });
  add_counters(columns, timeline);
  return columns.finish();
}

gpuprof_table* new_api_call_table(const Timeline& timeline, const ScopePath* scope) {
  using analysis::HostCall;
  EventColumns columns(events_inside(timeline, timeline.calls, scope));
  columns.name("name", timeline, &HostCall::name);
  columns.times();
  columns.path("scope", timeline,
               [&](const HostCall& call) { return timeline.spans[call.span].path; });
  columns.name("backend", timeline, &HostCall::backend);
  columns.enumerator("timing", &HostCall::timing);
  columns.thread(timeline);
  columns.number("correlation", &HostCall::correlation);
  columns.number("result",
                 [](const HostCall& call) { return std::optional<std::int64_t>(call.result); });
  return columns.finish();
}

}  // namespace gpuprof::api

gpuprof_table* gpuprof_profile_events(const gpuprof_profile* profile, const char* sort) {
  using namespace gpuprof;
  return api::guarded<gpuprof_table*>(nullptr, [&] {
    const std::string_view chosen = api::required(sort, "sort");
    options::parse_choice("sort of events", chosen,
                          {"activities", "api_calls", "scope_calls", "waits", "allocations"});
    const Profile& whole = api::required(profile, "profile")->value;
    const auto data = detail::ProfileData::of(whole);
    api::require_events(data->timeline());
    if (chosen == "activities") return api::new_activity_table(data->timeline(), nullptr);
    if (chosen == "api_calls") return api::new_api_call_table(data->timeline(), nullptr);
    if (chosen == "scope_calls") return api::new_scope_call_table(data->timeline());
    return chosen == "waits" ? api::new_wait_table(whole.waits())
                             : api::new_allocation_table(whole.allocations());
  });
}
