// Chrome's trace events, as Kineto writes them. The importer gpuprof_chrome.cpp reads them back.
#include <algorithm>
#include <cmath>

#include "analysis/formatting/formatting.hpp"
#include "export/model/slice_text.hpp"
#include "export/writers.hpp"
#include "report/render/json.hpp"
#include "report/views/notes.hpp"

namespace gpuprof::exporting {
namespace {

/// Some readers multiply a double by 1000 and truncate. Where that would lose a nanosecond, we add
/// a fourth decimal, which makes no difference to readers that round or parse the digits.
std::string microseconds(std::int64_t ns) {
  const std::string decimals = std::to_string(1000 + ns % 1000);
  const bool falls_short = static_cast<double>(ns) / 1000 * 1000 < static_cast<double>(ns);
  return std::to_string(ns / 1000) + '.' + decimals.substr(1) + (falls_short ? "1" : "");
}

/// Makes correlation ids unique across windows and backends, since viewers match by id alone.
class Correlations {
 public:
  Correlations(const Timeline& timeline, std::uint64_t& used) : timeline_(timeline) {
    for (std::size_t window = 0; window < timeline.windows.size(); ++window) {
      std::map<Index, std::pair<std::uint64_t, std::uint64_t>> ranges;
      const auto note = [&](Index backend, std::uint64_t id) {
        if (id == 0) return;
        auto& range = ranges.try_emplace(backend, id, id).first->second;
        range = {std::min(range.first, id), std::max(range.second, id)};
      };
      const analysis::WindowStarts end = timeline.after(window);
      for (Index call = timeline.windows[window].call; call < end.call; ++call)
        note(timeline.calls[call].backend, timeline.calls[call].correlation);
      for (Index index = timeline.windows[window].operation; index < end.operation; ++index)
        note(backend_of(index), timeline.operations[index].correlation);
      for (const auto& [backend, range] : ranges) {
        const std::uint64_t offset = range.first > used ? 0 : used + 1 - range.first;
        offsets_[{window, backend}] = offset;
        used = range.second + offset;
      }
    }
  }

  /// The slice must be a call or an operation.
  std::uint64_t of(const Slice& slice) const {
    const bool is_call = slice.kind == SliceKind::call;
    const std::uint64_t id = is_call ? timeline_.calls[slice.item].correlation
                                     : timeline_.operations[slice.item].correlation;
    if (id == 0) return 0;
    const auto later = std::ranges::upper_bound(
        timeline_.windows, slice.item, {},
        is_call ? &analysis::WindowStarts::call : &analysis::WindowStarts::operation);
    return id +
           offsets_.at({later - timeline_.windows.begin() - 1,
                        is_call ? timeline_.calls[slice.item].backend : backend_of(slice.item)});
  }

 private:
  Index backend_of(Index operation) const {
    return timeline_.configs[timeline_.operations[operation].config].backend;
  }

  const Timeline& timeline_;
  std::map<std::pair<std::size_t, Index>, std::uint64_t> offsets_;
};

/// HolisticTraceAnalysis tells copies from kernels, and launches from other calls, by their names.
std::string name_for_hta(const core::LaunchConfigDef& config, bool of_launch) {
  if (config.kind == ActivityKind::kernel) return of_launch ? "cudaLaunchKernel" : "";
  if (config.kind == ActivityKind::fill) return of_launch ? "cudaMemsetAsync" : "Memset";
  if (of_launch) return "cudaMemcpyAsync";
  return "Memcpy " + formatting::direction_of(config.kind);
}

struct Place {
  std::uint32_t pid = 0;
  std::uint32_t tid = 0;
};

/// The array traceEvents, and the ids that all its processes share.
struct EventList {
  /// Opens an event's object. The caller adds its other members, and ends it.
  JsonWriter& begin(std::string_view phase, std::string_view category, std::string_view name,
                    Place place, std::int64_t time) {
    json.new_line(0).begin_object().member("ph", phase);
    if (!category.empty()) json.member("cat", category);
    json.member("name", name).member("pid", place.pid).member("tid", place.tid);
    return json.key("ts").raw(microseconds(std::max<std::int64_t>(time, 0)));
  }

  /// Opens a metadata event and its args. The caller ends both.
  JsonWriter& begin_metadata(std::string_view name, Place place) {
    return begin("M", "", name, place, 0).key("args").begin_object();
  }

  JsonWriter& json;
  ViewerIds ids = {};
  bool has_pid_0 = false;
  std::uint64_t flows = 0;
  std::uint64_t sort_index = 0;
};

/// What the parts of one process share.
struct ProcessPlaces {
  const Process& whole;
  std::uint32_t pid;
  bool is_described = false;
  std::optional<std::string> usual_backend = std::nullopt;
  std::uint64_t last_correlation = 0;
  std::map<std::string, std::uint32_t> device_pids = {};
  std::map<std::string, Place> tracks = {};
};

class ProcessWriter {
 public:
  ProcessWriter(const ExportModel& model, const Process& process, ProcessPlaces& places,
                EventList& list, Progress& progress)
      : model_(model),
        process_(process),
        timeline_(process.timeline),
        places_(places),
        list_(list),
        json_(list.json),
        progress_(progress),
        correlations_(timeline_, places.last_correlation),
        pid_(places.pid),
        call_tids_(timeline_.calls.size()),
        launched_(timeline_.calls.size(), no_index) {
    for (const analysis::Join& join : timeline_.joins) joined_.insert(join.span);
    for (const analysis::DeviceOperation& operation : timeline_.operations) {
      if (operation.call != no_index) launched_[operation.call] = operation.config;
    }
    if (!places.is_described && !timeline_.calls.empty())
      places.usual_backend = timeline_.names[timeline_.calls.front().backend];
    if (places.usual_backend) usual_backend_ = timeline_.names.find(*places.usual_backend);
  }

  void write() {
    if (!std::exchange(places_.is_described, true)) describe_process();
    for (const Track& track : tracks_of(process_, queued_lanes_in_viewers)) {
      if (track.kind == TrackKind::queued && model_.options.for_hta) continue;
      const auto [entry, added] = places_.tracks.try_emplace(track.key);
      const Place place = added ? entry->second = describe(track) : entry->second;
      for (const Slice& slice : track.slices) write(slice, place, track.kind == TrackKind::untimed);
    }
    for (const Series& series : process_.series) {
      const Place place{series.device != no_index ? device_pid(series.device) : pid_, 0};
      for (const Point& point : series.points) {
        if (std::isnan(point.value)) continue;
        list_.begin("C", "", series.name, place, point.time).key("args").begin_object();
        json_.member(series.in_bytes ? "bytes" : "value", point.value).end().end();
      }
    }
  }

 private:
  void sort(const char* what, Place place) {
    list_.begin_metadata(what, place).member("sort_index", ++list_.sort_index).end().end();
  }

  void describe_process() {
    const analysis::ProcessIdentity& identity = process_.identity;
    list_.begin_metadata("process_name", {pid_, 0}).member("name", process_.title());
    json_.key("gpuprof")
        .begin_object()
        .member("process", identity.process)
        .member("program", identity.program)
        .member("host", identity.host)
        .member("number", identity.rank)
        .member("ranks", identity.ranks)
        .member("start_ns", std::max(places_.whole.windows.front().start, model_.extent.start))
        .member("end_ns", std::min(places_.whole.windows.back().end, model_.extent.end));
    if (usual_backend_ != no_index) json_.member("backend", timeline_.names[usual_backend_]);
    json_.end().end().end();
    sort("process_sort_index", {pid_, 0});
    for (const Diagnostic& diagnostic : places_.whole.losses()) {
      list_.begin("i", "diagnostic", "gpuprof: " + diagnostic.code, {pid_, 0}, model_.extent.start);
      json_.member("s", "p").key("args").begin_object();
      json_.member("severity", report::severity_name(diagnostic.severity))
          .member("code", diagnostic.code)
          .member("backend", diagnostic.backend)
          .member("message", diagnostic.message)
          .member("fix", diagnostic.fix);
      json_.end().end();
    }
  }

  std::uint32_t device_pid(Index index) {
    const Device& device = timeline_.devices[index];
    const auto [entry, added] = places_.device_pids.try_emplace(title_of(device) + device.driver);
    if (!added) return entry->second;
    // Kineto numbers a device's process as the device, even as 0.
    const bool is_first = device.index == 0 && !std::exchange(list_.has_pid_0, true);
    entry->second = is_first ? 0 : list_.ids.assign(device.index);
    const std::string owner = model_.processes.size() > 1 ? " of " + process_.title() : "";
    list_.begin_metadata("process_name", {entry->second, 0})
        .member("name", title_of(device) + owner);
    json_.key("gpuprof")
        .begin_object()
        .member("of", pid_)
        .member("backend", device.backend)
        .member("device", device.index)
        .member("name", device.name)
        .member("driver", device.driver)
        .member("compute_units", device.compute_units)
        .member("memory_bytes", device.memory_bytes);
    if (device.is_cpu) json_.member("is_cpu", *device.is_cpu ? 1 : 0);
    json_.end().end().end();
    sort("process_sort_index", {entry->second, 0});
    return entry->second;
  }

  Place describe(const Track& track) {
    Place place{pid_, 0};
    if (track.thread != no_index) {
      const analysis::Thread& thread = timeline_.threads[track.thread];
      place.tid = track.kind != TrackKind::stack           ? list_.ids.assign(0)
                  : thread.id == process_.identity.process ? pid_
                                                           : list_.ids.assign(thread.id);
      list_.begin_metadata("thread_name", place).member("name", track.name);
      json_.key("gpuprof").begin_object();
      json_.member("thread", thread.id).member("name", timeline_.names[thread.name]).end();
    } else {
      const analysis::Queue& queue = timeline_.queues[track.queue];
      const bool is_first = track.kind == TrackKind::running && track.lane == 0;
      place = {device_pid(queue.device), list_.ids.assign(is_first ? queue.stream : 0)};
      list_.begin_metadata("thread_name", place).member("name", track.name);
    }
    json_.end().end();
    sort("thread_sort_index", place);
    return place;
  }

  /// The arguments that let gpuprof's importer restore each event's scope and backend.
  void write_own_arguments(const Slice& slice) {
    if (slice.kind == SliceKind::scope) {
      if (timeline_.spans[slice.item].range) json_.member("range", 1);
      if (joined_.contains(slice.item) || timeline_.spans[slice.item].resumed)
        json_.member("shared as", process_.id_of(slice.item).value_or(0) + 1);
    } else if (slice.kind == SliceKind::join) {
      json_.member("joins", process_.id_of(timeline_.joins[slice.item].span).value_or(0) + 1);
    } else if (slice.kind == SliceKind::call) {
      const Index backend = timeline_.calls[slice.item].backend;
      if (backend != usual_backend_) json_.member("backend", timeline_.names[backend]);
    }
  }

  void write(const Slice& slice, Place place, bool untimed) {
    const std::string name = name_of(timeline_, slice, model_.options.demangle);
    const bool is_call = slice.kind == SliceKind::call;
    const Index config = is_call ? launched_[slice.item]
                         : slice.kind == SliceKind::operation
                             ? timeline_.operations[slice.item].config
                             : no_index;
    const std::string hta_name = model_.options.for_hta && config != no_index
                                     ? name_for_hta(timeline_.configs[config].def, is_call)
                                     : "";
    list_.begin(untimed ? "i" : "X", category_of(timeline_, slice),
                hta_name.empty() ? name : hta_name, place, slice.start);
    if (untimed) {
      json_.member("s", "t");
    } else {
      json_.key("dur").raw(microseconds(slice.length()));
    }
    json_.key("args").begin_object();
    for (const auto& [key, value] : facts_of(timeline_, slice))
      json_.member(key, key == "correlation" ? correlations_.of(slice) : value);
    write_own_arguments(slice);
    if (!hta_name.empty()) json_.member("real name", name);
    json_.end().end();
    if (slice.is_event()) progress_.count_event();
    if (is_call && !untimed) call_tids_[slice.item] = place.tid;
    if (slice.kind == SliceKind::operation && !untimed) write_flow(slice, place);
  }

  // Each flow gets its own id: a flow has one end, but a graph launch has many operations.
  void write_flow(const Slice& slice, Place place) {
    const Index call = timeline_.operations[slice.item].call;
    if (call == no_index || call_tids_[call] == 0 || timeline_.calls[call].start > slice.start)
      return;
    const std::uint64_t id = ++list_.flows;
    list_.begin("s", "ac2g", "ac2g", {pid_, call_tids_[call]}, timeline_.calls[call].start)
        .member("id", id)
        .end();
    list_.begin("f", "ac2g", "ac2g", place, slice.start).member("id", id).member("bp", "e").end();
  }

  const ExportModel& model_;
  const Process& process_;
  const Timeline& timeline_;
  ProcessPlaces& places_;
  EventList& list_;
  JsonWriter& json_;
  Progress& progress_;
  Correlations correlations_;
  std::uint32_t pid_;
  std::vector<std::uint32_t> call_tids_;
  std::vector<Index> launched_;  // the launch configuration of each call's operation
  std::set<Index> joined_;       // spans
  Index usual_backend_ = no_index;
};

void write_device_properties(JsonWriter& json, const Device& device) {
  json.begin_object().member("id", device.index).member("name", device.name);
  if (device.memory_bytes) json.member("totalGlobalMem", device.memory_bytes);
  if (device.compute_units) json.member("numSms", device.compute_units);
  json.end();
}

}  // namespace

// Trace Compass looks for traceEvents near the start, so all that can be long comes after it.
void write_chrome(const ExportModel& model, Output& out, Progress& progress) {
  JsonWriter json([&](std::string_view text) { out << text; });
  json.begin_object().member("schemaVersion", 1);
  json.key("gpuprofExport").begin_object().member("version", 1).end();
  if (model.processes.size() == 1 && model.processes[0].identity.rank) {
    const analysis::ProcessIdentity& identity = model.processes[0].identity;
    json.new_line(0).key("distributedInfo").begin_object();
    json.member("rank", identity.rank).member("world_size", identity.ranks).end();
  }
  json.new_line(0).member("displayTimeUnit", "ns").key("traceEvents").begin_array();
  EventList list{json};
  for (const Process& process : model.processes) {
    ProcessPlaces places{process, list.ids.assign(process.identity.process)};
    model.for_each_part(process, [&](const Process& part) {
      ProcessWriter(model, part, places, list, progress).write();
    });
  }
  json.new_line(0).end();
  const std::vector<Device> none;
  const auto& devices = model.processes.empty() ? none : model.processes[0].timeline.devices;
  json.new_line(0).array("deviceProperties", devices, 1, write_device_properties).end_document();
}

}  // namespace gpuprof::exporting
