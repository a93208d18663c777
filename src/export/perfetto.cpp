// Perfetto's TrackEvent protobufs. The numbers are those of protos/perfetto/trace in its source.
#include "export/writers.hpp"

#ifdef GPUPROF_WITH_PROTOZERO
#include <cmath>
#include <protozero/pbf_writer.hpp>

#include "export/model/slice_text.hpp"
#include "report/render/json.hpp"

namespace gpuprof::exporting {
namespace {

using Message = protozero::pbf_writer;

namespace packet {
enum : std::uint32_t {
  in_trace = 1,
  timestamp = 8,
  sequence = 10,
  event = 11,
  interned = 12,
  flags = 13,
  track = 60
};
enum : std::uint32_t { state_cleared = 1, needs_state = 2 };
}  // namespace packet
namespace track {
enum : std::uint32_t {
  uuid = 1,
  name = 2,
  process = 3,
  thread = 4,
  parent = 5,
  counter = 8,
  ordering = 11,
  rank = 12
};
enum : std::uint32_t { pid = 1, tid = 2, thread_name = 5, process_name = 6 };
enum : std::uint32_t { counter_unit = 3, unit_bytes = 3, ordered_by_rank = 3 };
}  // namespace track
namespace event {
enum : std::uint32_t {
  category = 3,
  annotation = 4,
  type = 9,
  name = 10,
  track = 11,
  value = 44,
  flow = 47,
  flow_end = 48
};
enum : std::uint32_t { begin = 1, end = 2, instant = 3, counter = 4 };
}  // namespace event
namespace annotation {
enum : std::uint32_t { name = 1, as_uint = 3, as_int = 4, as_double = 5, as_string = 17 };
}  // namespace annotation
namespace interned {
enum : std::uint32_t { categories = 1, names = 2, annotation_names = 3, annotation_values = 29 };
enum : std::uint32_t { id = 1, text = 2 };
}  // namespace interned

class TraceWriter {
 public:
  explicit TraceWriter(Output& out) : out_(out) {
    write_packet(
        [](Message& message) { message.add_uint32(packet::flags, packet::state_cleared); });
  }

  /// `describe` fills in the TrackDescriptor. Returns the track's uuid.
  template <class Describe>
  std::uint64_t add_track(std::uint64_t parent, Describe&& describe) {
    write_packet([&](Message& message) {
      Message descriptor(message, packet::track);
      descriptor.add_uint64(track::uuid, ++tracks_);
      if (parent != 0) descriptor.add_uint64(track::parent, parent);
      descriptor.add_int32(track::rank, static_cast<std::int32_t>(tracks_));
      describe(descriptor);
    });
    return tracks_;
  }

  std::uint64_t add_named_track(std::uint64_t parent, const std::string& name) {
    return add_track(parent, [&](Message& descriptor) {
      descriptor.add_string(track::name, plain_text(name));
      descriptor.add_enum(track::ordering, track::ordered_by_rank);
    });
  }

  template <class Fill>
  void add_event(std::uint64_t on, std::uint32_t type, std::int64_t time, Fill&& fill) {
    write_packet([&](Message& message) {
      message.add_uint64(packet::timestamp, std::max<std::int64_t>(time, 0));
      {
        Message body(message, packet::event);
        body.add_enum(event::type, type);
        body.add_uint64(event::track, on);
        fill(body);
      }
      message.add_uint32(packet::flags, packet::needs_state);
      if (!new_strings_.empty())
        message.add_message(packet::interned, std::exchange(new_strings_, {}));
    });
  }

  void describe(Message& body, std::string_view category, std::string_view name,
                const Facts& facts) {
    body.add_uint64(event::category, intern(interned::categories, category));
    body.add_uint64(event::name, intern(interned::names, name));
    for (const auto& [key, cell] : facts) {
      if (const auto* counters = cell.get<std::map<std::string, double>>()) {
        for (const auto& [counter, value] : *counters) annotate(body, counter, value);
      } else {
        annotate(body, key, cell);
      }
    }
  }

  ViewerIds ids;
  std::uint64_t flows = 0;

 private:
  template <class Fill>
  void write_packet(Fill&& fill) {
    bytes_.clear();
    {
      Message trace(bytes_);
      Message message(trace, packet::in_trace);
      message.add_uint32(packet::sequence, 1);
      fill(message);
    }
    out_ << bytes_;
  }

  std::uint64_t intern(std::uint32_t table, std::string_view text) {
    analysis::Names& strings = tables_[table];
    const Index known = strings.size();
    const Index index = strings.intern(text);
    if (index == known) {
      Message data(new_strings_);
      Message entry(data, table);
      entry.add_uint64(interned::id, strings.size());
      entry.add_string(interned::text, plain_text(text));
    }
    return std::uint64_t{index} + 1;
  }

  void annotate(Message& body, std::string_view key, const report::Cell& cell) {
    Message entry(body, event::annotation);
    entry.add_uint64(annotation::name, intern(interned::annotation_names, key));

    if (const auto* count = cell.get<std::uint64_t>())
      return entry.add_uint64(annotation::as_uint, *count);
    if (const auto* whole = cell.get<std::int64_t>())
      return entry.add_int64(annotation::as_int, *whole);
    if (const auto* real = cell.get<double>())
      return entry.add_double(annotation::as_double, *real);
    const auto* text = cell.get<std::string>();
    entry.add_uint64(annotation::as_string,
                     intern(interned::annotation_values,
                            text != nullptr ? *text : JsonWriter().value(cell).take()));
  }

  Output& out_;
  std::string bytes_;
  std::string new_strings_;
  std::map<std::uint32_t, analysis::Names> tables_;
  std::uint64_t tracks_ = 0;
};

/// What the parts of one process share.
struct ProcessTracks {
  ProcessTracks(const Process& process, TraceWriter& trace)
      : pid(trace.ids.assign(process.identity.process)) {
    root = trace.add_track(0, [&](Message& descriptor) {
      Message described(descriptor, track::process);
      described.add_uint32(track::pid, pid);
      described.add_string(track::process_name, plain_text(process.title()));
    });
  }

  /// The track with this key. `add` makes it if there is none.
  std::uint64_t find(const std::string& key, const std::function<std::uint64_t()>& add) {
    std::uint64_t& known = by_key[key];
    return known != 0 ? known : known = add();
  }

  std::uint32_t pid;
  std::uint64_t root = 0;
  std::map<std::string, std::uint64_t> by_key;
};

void write_diagnostics(const ExportModel& model, const Process& process, std::uint64_t root,
                       TraceWriter& trace) {
  std::uint64_t on = 0;
  for (const Diagnostic& diagnostic : process.losses()) {
    if (on == 0) on = trace.add_named_track(root, "What this profile lacks");
    trace.add_event(on, event::instant, model.extent.start, [&](Message& body) {
      trace.describe(body, "diagnostic", "gpuprof: " + diagnostic.code,
                     {{"message", diagnostic.message}, {"fix", diagnostic.fix}});
    });
  }
}

class ProcessWriter {
 public:
  ProcessWriter(const ExportModel& model, const Process& process, ProcessTracks& tracks,
                TraceWriter& trace)
      : model_(model),
        process_(process),
        timeline_(process.timeline),
        tracks_(tracks),
        trace_(trace),
        first_flow_(trace.flows + 1) {
    trace.flows += timeline_.operations.size();
    for (Index index = 0; index < timeline_.operations.size(); ++index) {
      if (has_flow(index)) launches_.emplace_back(timeline_.operations[index].call, index);
    }
    std::ranges::sort(launches_);
  }

  void write(Progress& progress) {
    for (const Track& own : tracks_of(process_, queued_lanes_in_viewers)) {
      const std::uint64_t on = tracks_.find(own.key, [&] { return add_track(own); });
      const bool untimed = own.kind == TrackKind::untimed;
      walk(
          own,
          [&](const Slice& slice, std::size_t) {
            trace_.add_event(on, untimed ? event::instant : event::begin, slice.start,
                             [&](Message& body) { describe(body, slice); });
            if (slice.is_event()) progress.count_event();
          },
          [&](const Slice& slice) {
            if (!untimed) trace_.add_event(on, event::end, slice.end, [](Message&) {});
          });
    }
    for (const Series& series : process_.series) write(series);
  }

 private:
  /// A flow cannot run backwards, as one would where the clocks disagree.
  bool has_flow(Index index) const {
    const analysis::DeviceOperation& operation = timeline_.operations[index];
    return operation.kept() && operation.call != no_index &&
           timeline_.calls[operation.call].kept() &&
           timeline_.calls[operation.call].start <= operation.start;
  }

  void describe(Message& body, const Slice& slice) {
    trace_.describe(body, category_of(timeline_, slice),
                    name_of(timeline_, slice, model_.options.demangle), facts_of(timeline_, slice));
    if (slice.kind == SliceKind::operation && has_flow(slice.item))
      body.add_fixed64(event::flow_end, first_flow_ + slice.item);
    if (slice.kind != SliceKind::call) return;
    auto launch = std::ranges::lower_bound(launches_, std::pair(slice.item, Index{0}));
    for (; launch != launches_.end() && launch->first == slice.item; ++launch)
      body.add_fixed64(event::flow, first_flow_ + launch->second);
  }

  std::uint64_t device_track(Index device) {
    if (device == no_index) return tracks_.root;
    const std::string title = title_of(timeline_.devices[device]);
    return tracks_.find(title, [&] { return trace_.add_named_track(tracks_.root, title); });
  }

  std::uint64_t add_track(const Track& own) {
    if (own.queue != no_index)
      return trace_.add_named_track(device_track(timeline_.queues[own.queue].device), own.name);
    if (own.kind != TrackKind::stack) return trace_.add_named_track(tracks_.root, own.name);
    const std::uint64_t id = timeline_.threads[own.thread].id;
    return trace_.add_track(0, [&](Message& descriptor) {
      Message described(descriptor, track::thread);
      described.add_uint32(track::pid, tracks_.pid);
      described.add_uint32(track::tid,
                           id == process_.identity.process ? tracks_.pid : trace_.ids.assign(id));
      described.add_string(track::thread_name, plain_text(own.name));
    });
  }

  std::uint64_t add_track(const Series& series, const std::string& name) {
    return trace_.add_track(device_track(series.device), [&](Message& descriptor) {
      descriptor.add_string(track::name, plain_text(name));
      std::string counter;  // a nested writer would leave out an empty message
      if (series.in_bytes) Message(counter).add_enum(track::counter_unit, track::unit_bytes);
      descriptor.add_message(track::counter, counter);
    });
  }

  void write(const Series& series) {
    const std::string name =
        series.name +
        (series.device != no_index ? " on " + title_of(timeline_.devices[series.device]) : "");
    const std::uint64_t on =
        tracks_.find("counter " + name, [&] { return add_track(series, name); });
    for (const Point& point : series.points) {
      if (std::isnan(point.value)) continue;
      trace_.add_event(on, event::counter, point.time,
                       [&](Message& body) { body.add_double(event::value, point.value); });
    }
  }

  const ExportModel& model_;
  const Process& process_;
  const Timeline& timeline_;
  ProcessTracks& tracks_;
  TraceWriter& trace_;
  std::uint64_t first_flow_;
  std::vector<std::pair<Index, Index>> launches_;  // calls and their operations
};

}  // namespace

void write_perfetto(const ExportModel& model, Output& out, Progress& progress) {
  TraceWriter trace(out);
  for (const Process& process : model.processes) {
    ProcessTracks tracks(process, trace);
    write_diagnostics(model, process, tracks.root, trace);
    model.for_each_part(process, [&](const Process& part) {
      ProcessWriter(model, part, tracks, trace).write(progress);
    });
  }
}

}  // namespace gpuprof::exporting
#else
void gpuprof::exporting::write_perfetto(const ExportModel&, Output&, Progress&) {
  throw Error(
      "this gpuprof was built without protozero: install libprotozero-dev and build it again, or "
      "use --to chrome, which Perfetto reads too");
}
#endif
