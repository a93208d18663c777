// A folder in the Common Trace Format 1.8: a file of metadata, and a stream for each process.
#include <gpuprof/error.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <filesystem>

#include "analysis/aggregate/stats.hpp"
#include "analysis/timeline/arithmetic.hpp"
#include "analysis/timeline/event_values.hpp"
#include "base/decimal.hpp"
#include "base/whole_files.hpp"
#include "export/model/slice_text.hpp"
#include "export/writers.hpp"

namespace gpuprof::exporting {
namespace {

using analysis::saturating_add;

constexpr std::string_view tracer_line = "tracer_name = \"gpuprof\";";
constexpr std::string_view stream_prefix = "stream_";

constexpr const char* of_thread = "string name; u64 tid;";
constexpr const char* of_call = "string name; u64 tid; u64 correlation;";
constexpr const char* of_queue =
    "string name; string backend; u64 device; u64 context; u64 queue; u64 correlation;";

constexpr const char* of_packet = "string name; u64 device; u64 queue; u64 index; u64 correlation;";

/// The first fourteen are a begin and an end for each SliceKind. `stream` is a keyword of the
/// metadata.
enum EventId : std::uint8_t { untimed_id = 14, counter_id, diagnostic_id };

std::vector<std::pair<std::string, std::string>> event_classes() {
  return {
      {"scope_begin", of_thread},
      {"scope_end", of_thread},
      {"join_begin", of_thread},
      {"join_end", of_thread},
      {"call_begin", of_call},
      {"call_end", of_call},
      {"operation_begin",
       std::string(of_queue) + " string kind; string scope; u8 has_bytes; u64 bytes[has_bytes];"},
      {"operation_end", of_queue},
      {"queued_begin", of_queue},
      {"queued_end", of_queue},
      {"packet_begin", of_packet},
      {"packet_end", of_packet},
      {"packet_queued_begin", of_packet},
      {"packet_queued_end", of_packet},
      {"untimed", "string name; string category; string timing;"},
      {"counter", "string name; string device; f64 value;"},
      {"diagnostic", "string code; string message; string fix;"}};
}

/// As in LTTng, timestamps are CLOCK_MONOTONIC, and the offset converts them to wall-clock time.
std::string metadata(std::int64_t offset_ns) {
  constexpr std::int64_t second = 1'000'000'000;
  std::string text = R"(/* CTF 1.8 */
typealias integer { size = 8; align = 8; signed = false; } := u8;
typealias integer { size = 32; align = 8; signed = false; } := u32;
typealias integer { size = 64; align = 8; signed = false; } := u64;
typealias floating_point { exp_dig = 11; mant_dig = 53; align = 8; } := f64;
trace { major = 1; minor = 8; byte_order = le; packet.header := struct { u32 magic; u32 stream_id; }; };
env { )";
  text.append(tracer_line).append(" gpuprof_schema = 1; };\n");
  text += R"(clock { name = "monotonic"; freq = 1000000000; absolute = true; offset_s = )" +
          std::to_string(offset_ns / second) + "; offset = " + std::to_string(offset_ns % second) +
          R"(; };
typealias integer { size = 64; align = 8; signed = false; map = clock.monotonic.value; } := stamp;
stream {
  id = 0;
  packet.context := struct { stamp timestamp_begin; stamp timestamp_end; u64 content_size; u64 packet_size; };
  event.header := struct { u8 id; stamp timestamp; };
  event.context := struct { u64 pid; u32 process; };
};
)";
  int id = 0;
  for (const auto& [name, fields] : event_classes()) {
    text += "event { name = \"gpuprof:" + name + "\"; id = " + std::to_string(id++) +
            "; stream_id = 0; fields := struct { " + fields + " }; };\n";
  }
  return text;
}

void put(std::string& bytes, std::uint64_t value, int size = 8) {
  for (int shift = 0; shift < 8 * size; shift += 8) bytes += static_cast<char>(value >> shift);
}

void put(std::string& bytes, std::string_view text) {
  bytes.append(plain_text(text)) += '\0';
}

/// The wall-clock time if the window knows it, and otherwise its CLOCK_MONOTONIC time.
std::int64_t real_time(const Placement& window, std::int64_t time) {
  return std::max<std::int64_t>(
      0, saturating_add(window.wall_ns().value_or(window.monotonic_ns), time - window.start));
}

struct TraceClock {
  std::int64_t offset_ns = 0;
  std::int64_t start_ns = 0;  // of the earliest window, as the time of day
};

/// A stream's packets. Its events must be in order of time, and the parts of a process overlap, so
/// those past a part's horizon wait for the next.
class Packets {
 public:
  explicit Packets(Output& out) : out_(out) {}

  /// Within a part, events come in order.
  void add(std::uint64_t stamp, std::string_view bytes, std::uint64_t horizon) {
    for (; !waiting_.empty() && waiting_.begin()->first <= std::min(stamp, horizon);
         waiting_.erase(waiting_.begin()))
      append(waiting_.begin()->first, waiting_.begin()->second);
    stamp <= horizon ? append(stamp, bytes) : void(waiting_.emplace(stamp, bytes));
  }

  void finish() {
    for (const auto& [stamp, bytes] : waiting_) append(stamp, bytes);
    end_packet();
  }

 private:
  /// `bytes` lacks the stamp that follows the event's id.
  void append(std::uint64_t stamp, std::string_view bytes) {
    constexpr std::size_t packet_bytes = std::size_t{1} << 18;
    last_stamp_ = std::max(last_stamp_, stamp);
    if (events_.empty()) first_stamp_ = last_stamp_;
    events_ += bytes.front();
    put(events_, last_stamp_);
    events_ += bytes.substr(1);
    if (events_.size() >= packet_bytes) end_packet();
  }

  void end_packet() {
    constexpr std::uint32_t magic = 0xc1fc1fc1;
    constexpr std::size_t head_bytes = 40;
    if (events_.empty()) return;
    const std::uint64_t bits = 8 * (head_bytes + events_.size());
    std::string head;
    put(head, magic, 4);
    put(head, 0, 4);
    for (const std::uint64_t number : {first_stamp_, last_stamp_, bits, bits}) put(head, number);
    out_ << head << events_;
    events_.clear();
  }

  Output& out_;
  std::multimap<std::uint64_t, std::string> waiting_;
  std::string events_;
  std::uint64_t first_stamp_ = 0;
  std::uint64_t last_stamp_ = 0;
};

class StreamWriter {
 public:
  StreamWriter(const ExportModel& model, const Process& process, std::size_t number,
               TraceClock clock, Packets& packets)
      : model_(model),
        process_(process),
        timeline_(process.timeline),
        number_(number),
        clock_(clock),
        packets_(packets) {}

  void write(const std::vector<Diagnostic>& losses, Progress& progress) {
    // CTF has no lanes to limit, so the queued spans are added in full below.
    const std::vector<Track> tracks = tracks_of(process_, 0);
    std::vector<Entry> entries;
    const Placement& first = process_.windows.front();
    for (Index index = 0; index < losses.size(); ++index)
      entries.push_back({real_time(first, first.start), index, 0, diagnostic_id});
    // A call that crosses parts begins in the first of them, and is on a track in the last.
    for (Index index = 0; index < timeline_.spans.size(); ++index) {
      const analysis::Span& span = timeline_.spans[index];
      if (span.continues && !span.resumed)
        entries.push_back(edge({span, SliceKind::scope, index}, false));
    }
    for (const Track& track : tracks) {
      walk(
          track,
          [&](const Slice& slice, std::size_t) {
            if (slice.kind == SliceKind::scope && timeline_.spans[slice.item].resumed) return;
            const bool untimed = track.kind == TrackKind::untimed;
            entries.push_back(untimed ? Entry{stamp_of(slice, slice.start), slice.item,
                                              raw(slice.kind), untimed_id}
                                      : edge(slice, false));
          },
          [&](const Slice& slice) {
            if (track.kind != TrackKind::untimed) entries.push_back(edge(slice, true));
          });
    }
    for (Index index = 0; index < timeline_.operations.size(); ++index) {
      if (const auto waited = queued_time(timeline_, timeline_.operations[index])) {
        const Slice slice{*waited, SliceKind::queued, index};
        entries.insert(entries.end(), {edge(slice, false), edge(slice, true)});
      }
    }
    for (Index index = 0; index < timeline_.packets.size(); ++index) {
      if (const auto waited = queued_time(timeline_.packets[index])) {
        const Slice slice{*waited, SliceKind::packet_queued, index};
        entries.insert(entries.end(), {edge(slice, false), edge(slice, true)});
      }
    }
    for (Index series = 0; series < process_.series.size(); ++series) {
      const std::vector<Point>& points = process_.series[series].points;
      for (Index index = 0; index < points.size(); ++index) {
        if (!std::isnan(points[index].value))
          entries.push_back({real_time(process_.window_at(points[index].time), points[index].time),
                             index, series, counter_id});
      }
    }
    std::ranges::stable_sort(entries, {}, &Entry::time);

    // A call that is under way at a cut is in the next part, so a whole part is held back.
    const bool is_cut = process_.part != nullptr && process_.part->horizon_ns;
    const std::uint64_t horizon =
        is_cut ? stamp_at(real_time(first, timeline_.spans.front().start)) : ~std::uint64_t{0};
    for (const Entry& entry : entries) {
      begin_event(entry);
      if (entry.id == diagnostic_id) {
        for (const std::string* text :
             {&losses[entry.item].code, &losses[entry.item].message, &losses[entry.item].fix})
          put(event_, *text);
      } else if (entry.id == counter_id) {
        put_point(process_.series[entry.owner], entry.item);
      } else {
        const Slice slice{
            {},
            static_cast<SliceKind>(entry.id == untimed_id ? entry.owner : entry.id / 2),
            entry.item};
        put_slice(slice, entry.id);
        if (slice.is_event() && entry.id % 2 == 0) progress.count_event();
      }
      packets_.add(stamp_at(entry.time), event_, horizon);
    }
  }

 private:
  struct Entry {
    std::int64_t time;
    Index item;
    Index owner;  // a series, or the SliceKind of an untimed event
    std::uint8_t id;
  };

  /// Windows are adjacent on the timeline but not in real time, so this finds the window by index.
  std::int64_t stamp_of(const Slice& slice, std::int64_t time) const {
    const auto first = slice.kind == SliceKind::scope  ? &analysis::WindowStarts::span
                       : slice.kind == SliceKind::join ? &analysis::WindowStarts::join
                       : slice.kind == SliceKind::call ? &analysis::WindowStarts::call
                       : slice.is_packet()             ? &analysis::WindowStarts::packet
                                                       : &analysis::WindowStarts::operation;
    const auto later = std::ranges::upper_bound(timeline_.windows, slice.item, {}, first);
    return real_time(process_.windows[later - timeline_.windows.begin() - 1], time);
  }

  Entry edge(const Slice& slice, bool is_end) const {
    return {stamp_of(slice, is_end ? slice.end : slice.start), slice.item, 0,
            static_cast<std::uint8_t>(2 * raw(slice.kind) + (is_end ? 1 : 0))};
  }

  std::uint64_t stamp_at(std::int64_t time) const {
    return std::max(time, clock_.start_ns) - clock_.offset_ns;
  }

  void begin_event(const Entry& entry) {
    event_.assign(1, static_cast<char>(entry.id));
    put(event_, process_.identity.process);
    put(event_, number_, 4);
  }

  void put_point(const Series& series, Index point) {
    put(event_, series.name);
    put(event_, series.device != no_index ? title_of(timeline_.devices[series.device]) : "");
    put(event_, std::bit_cast<std::uint64_t>(series.points[point].value));
  }

  void put_packet(const analysis::QueuePacket& packet) {
    const analysis::Queue& queue = timeline_.queues[packet.queue];
    for (const std::uint64_t number :
         {timeline_.devices[queue.device].index, queue.stream, packet.index, packet.correlation})
      put(event_, number);
  }

  void put_slice(const Slice& slice, std::uint8_t id) {
    put(event_, name_of(timeline_, slice, model_.options.demangle));
    const auto put_thread = [&](Index thread) { put(event_, timeline_.threads[thread].id); };
    if (id == untimed_id) {
      put(event_, slice.kind == SliceKind::scope  ? "scope"
                  : slice.kind == SliceKind::call ? "call"
                  : slice.is_packet()             ? "packet"
                                                  : "operation");
      return put(event_, to_string(timing_of(timeline_, slice).value_or(Timing::invalid)));
    }
    if (slice.kind == SliceKind::scope) return put_thread(timeline_.spans[slice.item].thread);
    if (slice.kind == SliceKind::join) return put_thread(timeline_.joins[slice.item].thread);
    if (slice.kind == SliceKind::call) {
      put_thread(timeline_.calls[slice.item].thread);
      return put(event_, timeline_.calls[slice.item].correlation);
    }
    if (slice.is_packet()) return put_packet(timeline_.packets[slice.item]);
    const analysis::DeviceOperation& operation = timeline_.operations[slice.item];
    const analysis::Queue& queue = timeline_.queues[operation.queue];
    put(event_, timeline_.devices[queue.device].backend);
    for (const std::uint64_t number : {timeline_.devices[queue.device].index, queue.context,
                                       queue.stream, operation.correlation})
      put(event_, number);
    if (slice.kind != SliceKind::operation || id % 2 != 0) return;
    put(event_, to_string(timeline_.configs[operation.config].def.kind));
    put(event_, analysis::joined(analysis::launching_scope(timeline_, operation)));
    put(event_, operation.bytes ? 1 : 0, 1);
    if (operation.bytes) put(event_, *operation.bytes);
  }

  const ExportModel& model_;
  const Process& process_;
  const Timeline& timeline_;
  std::size_t number_;
  TraceClock clock_;
  Packets& packets_;
  std::string event_;
};

/// The offset is the first window's own, unless a timestamp would then be negative.
TraceClock clock_of(const ExportModel& model) {
  std::optional<TraceClock> clock;
  for (const Process& process : model.processes) {
    for (const Placement& window : process.windows) {
      if (window.length() == 0) continue;  // a window of only totals has no real time
      const std::int64_t start = real_time(window, window.start);
      if (!clock) clock = {std::max<std::int64_t>(window.wall_offset_ns.value_or(0), 0), start};
      clock = {std::min(clock->offset_ns, start), std::min(clock->start_ns, start)};
    }
  }
  return clock.value_or(TraceClock{});
}

bool is_our_file(const std::filesystem::path& path) {
  if (const std::string name = path.filename(); name != "metadata") {
    return name.starts_with(stream_prefix) && parse_unsigned(name.substr(stream_prefix.size())) &&
           exists(path.parent_path() / "metadata");
  }
  std::string start;
  File::open_to_read(path).read(start, 4096);
  return start.find(tracer_line) != std::string::npos;
}

}  // namespace

void write_ctf(const ExportModel& model, const std::string& folder, Progress& progress) {
  const TraceClock clock = clock_of(model);
  write_whole_folder(folder, is_our_file, [&](const std::string& made) {
    write_to(made + "/metadata", [&](Output& out) { out << metadata(clock.offset_ns); });
    for (std::size_t index = 0; index < model.processes.size(); ++index) {
      write_to(made + '/' + std::string(stream_prefix) + std::to_string(index), [&](Output& out) {
        Packets packets(out);
        std::vector<Diagnostic> losses = model.processes[index].losses();
        model.for_each_part(model.processes[index], [&](const Process& part) {
          StreamWriter(model, part, index, clock, packets)
              .write(std::exchange(losses, {}), progress);
        });
        packets.finish();
      });
    }
  });
}

}  // namespace gpuprof::exporting
