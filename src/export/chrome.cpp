// Chrome's trace events, as Kineto writes them. formats/chrome_export.cpp reads them back.
#include <algorithm>
#include <cmath>

#include "analysis/timeline/activity_names.hpp"
#include "base/escape.hpp"
#include "export/slice_text.hpp"
#include "export/writers.hpp"
#include "report/render/json_object.hpp"
#include "report/views/notes.hpp"

namespace gpuprof::exporting {
namespace {

using report::JsonObject;

/// Some readers multiply a double by 1000 and cut off the rest. Where that would lose a
/// nanosecond, a fourth decimal lifts it, and those that round or read the digits never notice.
std::string microseconds(std::int64_t ns) {
  const std::string decimals = std::to_string(1000 + ns % 1000);
  const bool falls_short = static_cast<double>(ns) / 1000 * 1000 < static_cast<double>(ns);
  return std::to_string(ns / 1000) + '.' + decimals.substr(1) + (falls_short ? "1" : "");
}

/// Readers join launch and operation by number alone, and windows and backends may share numbers.
class Correlations {
 public:
  explicit Correlations(const Timeline& timeline) : timeline_(timeline) {
    std::uint64_t used = 0;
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

  /// Of a call or an operation.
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
  return "Memcpy " + analysis::direction_of(config.kind);
}

struct Place {
  std::uint32_t pid = 0;
  std::uint32_t tid = 0;
};

class EventList {
 public:
  explicit EventList(Output& out) : out_(out) {}

  /// `more` is members, each after a comma.
  void add(std::string_view phase, std::string_view category, std::string_view name, Place place,
           std::int64_t time, std::string_view more) {
    out_ << (std::exchange(first_, false) ? "\n" : ",\n") << R"({"ph": ")" << phase << "\", ";
    if (!category.empty()) out_ << R"("cat": ")" << category << "\", ";
    out_ << "\"name\": " << json_string(name) << ", \"pid\": " << std::to_string(place.pid)
         << ", \"tid\": " << std::to_string(place.tid)
         << ", \"ts\": " << microseconds(std::max<std::int64_t>(time, 0)) << more << "}";
  }

  void describe(std::string_view name, Place place, const JsonObject& arguments) {
    add("M", "", name, place, 0, ", \"args\": " + arguments.text());
  }

  ViewerIds ids;
  bool has_pid_0 = false;
  std::uint64_t flows = 0;
  std::uint64_t sort_index = 0;

 private:
  Output& out_;
  bool first_ = true;
};

class ProcessWriter {
 public:
  ProcessWriter(const ExportModel& model, const Process& process, EventList& list,
                Progress& progress)
      : model_(model),
        process_(process),
        timeline_(process.timeline),
        list_(list),
        progress_(progress),
        correlations_(timeline_),
        pid_(list.ids.claim(process.identity.process)),
        call_tids_(timeline_.calls.size()),
        launched_(timeline_.calls.size(), no_index) {
    for (const analysis::Join& join : timeline_.joins) joined_.insert(join.span);
    for (const analysis::DeviceOperation& operation : timeline_.operations) {
      if (operation.call != no_index) launched_[operation.call] = operation.config;
    }
    if (!timeline_.calls.empty()) usual_backend_ = timeline_.calls.front().backend;
  }

  void write() {
    describe_process();
    for (const Track& track : tracks_of(process_, queued_lanes_in_viewers)) {
      if (track.kind == TrackKind::queued && model_.options.for_hta) continue;
      const Place place = describe(track);
      for (const Slice& slice : track.slices) write(slice, place, track.kind == TrackKind::untimed);
    }
    for (const Series& series : process_.series) {
      const Place place{series.device != no_index ? device_pid(series.device) : pid_, 0};
      for (const Point& point : series.points) {
        if (std::isnan(point.value)) continue;
        list_.add("C", "", series.name, place, point.time,
                  ", \"args\": " +
                      JsonObject().add(series.in_bytes ? "bytes" : "value", point.value).text());
      }
    }
  }

 private:
  void sort(const char* what, Place place) {
    list_.describe(what, place, JsonObject().add("sort_index", ++list_.sort_index));
  }

  void describe_process() {
    const analysis::ProcessIdentity& identity = process_.identity;
    JsonObject own;
    own.add("process", identity.process)
        .add("program", identity.program)
        .add("host", identity.host)
        .add("number", identity.rank)
        .add("ranks", identity.ranks)
        .add("start_ns", std::max(process_.windows.front().start, model_.extent.start))
        .add("end_ns", std::min(process_.windows.back().end, model_.extent.end));
    if (usual_backend_ != no_index) own.add("backend", timeline_.names[usual_backend_]);
    list_.describe("process_name", {pid_, 0},
                   JsonObject().add("name", process_.title()).nest("gpuprof", own.text()));
    sort("process_sort_index", {pid_, 0});
    for (const Diagnostic& diagnostic : process_.losses()) {
      list_.add("i", "diagnostic", "gpuprof: " + diagnostic.code, {pid_, 0}, model_.extent.start,
                R"(, "s": "p", "args": )" +
                    JsonObject()
                        .add("severity", std::string(report::severity_name(diagnostic.severity)))
                        .add("code", diagnostic.code)
                        .add("backend", diagnostic.backend)
                        .add("message", diagnostic.message)
                        .add("fix", diagnostic.fix)
                        .text());
    }
  }

  std::uint32_t device_pid(Index index) {
    const auto [entry, added] = device_pids_.try_emplace(index);
    if (!added) return entry->second;
    const Device& device = timeline_.devices[index];
    // Kineto numbers a device's process as the device, even as 0.
    const bool is_first = device.index == 0 && !std::exchange(list_.has_pid_0, true);
    entry->second = is_first ? 0 : list_.ids.claim(device.index);
    JsonObject own;
    own.add("of", std::uint64_t{pid_})
        .add("backend", device.backend)
        .add("device", device.index)
        .add("name", device.name)
        .add("driver", device.driver)
        .add("compute_units", device.compute_units)
        .add("memory_bytes", device.memory_bytes);
    if (device.is_cpu) own.add("is_cpu", std::uint64_t{*device.is_cpu ? 1U : 0U});
    const std::string owner = model_.processes.size() > 1 ? " of " + process_.title() : "";
    list_.describe("process_name", {entry->second, 0},
                   JsonObject().add("name", title_of(device) + owner).nest("gpuprof", own.text()));
    sort("process_sort_index", {entry->second, 0});
    return entry->second;
  }

  Place describe(const Track& track) {
    JsonObject arguments;
    arguments.add("name", track.name);
    Place place{pid_, 0};
    if (track.thread != no_index) {
      const analysis::Thread& thread = timeline_.threads[track.thread];
      place.tid = track.kind != TrackKind::stack           ? list_.ids.claim(0)
                  : thread.id == process_.identity.process ? pid_
                                                           : list_.ids.claim(thread.id);
      arguments.nest(
          "gpuprof",
          JsonObject().add("thread", thread.id).add("name", timeline_.names[thread.name]).text());
    } else {
      const analysis::Queue& queue = timeline_.queues[track.queue];
      const bool is_first = track.kind == TrackKind::running && track.lane == 0;
      place = {device_pid(queue.device), list_.ids.claim(is_first ? queue.stream : 0)};
    }
    list_.describe("thread_name", place, arguments);
    sort("thread_sort_index", place);
    return place;
  }

  /// What only gpuprof needs, to give each event back its scope and backend.
  void add_own_arguments(JsonObject& arguments, const Slice& slice) const {
    if (slice.kind == SliceKind::scope) {
      if (timeline_.spans[slice.item].range) arguments.add("range", std::uint64_t{1});
      if (joined_.contains(slice.item)) arguments.add("shared as", std::uint64_t{slice.item} + 1);
    } else if (slice.kind == SliceKind::join) {
      arguments.add("joins", std::uint64_t{timeline_.joins[slice.item].span} + 1);
    } else if (slice.kind == SliceKind::call) {
      const Index backend = timeline_.calls[slice.item].backend;
      if (backend != usual_backend_) arguments.add("backend", timeline_.names[backend]);
    }
  }

  void write(const Slice& slice, Place place, bool untimed) {
    JsonObject arguments;
    for (const auto& [key, value] : facts_of(timeline_, slice))
      arguments.add(key, key == "correlation" ? correlations_.of(slice) : value);
    add_own_arguments(arguments, slice);

    std::string name = name_of(timeline_, slice, model_.options.demangle);
    const bool is_call = slice.kind == SliceKind::call;
    const Index config = is_call ? launched_[slice.item]
                         : slice.kind == SliceKind::operation
                             ? timeline_.operations[slice.item].config
                             : no_index;
    if (model_.options.for_hta && config != no_index) {
      std::string listed = name_for_hta(timeline_.configs[config].def, is_call);
      if (!listed.empty()) arguments.add("real name", std::exchange(name, std::move(listed)));
    }
    list_.add(untimed ? "i" : "X", category_of(timeline_, slice), name, place, slice.start,
              (untimed ? R"(, "s": "t")" : ", \"dur\": " + microseconds(slice.length())) +
                  ", \"args\": " + arguments.text());
    if (slice.is_event()) progress_.count_event();
    if (is_call && !untimed) call_tids_[slice.item] = place.tid;
    if (slice.kind == SliceKind::operation && !untimed) write_flow(slice, place);
  }

  // Each has a number of its own: a flow has one end, and a graph's launch has many operations.
  void write_flow(const Slice& slice, Place place) {
    const Index call = timeline_.operations[slice.item].call;
    if (call == no_index || call_tids_[call] == 0 || timeline_.calls[call].start > slice.start)
      return;
    const std::string id = ", \"id\": " + std::to_string(++list_.flows);
    list_.add("s", "ac2g", "ac2g", {pid_, call_tids_[call]}, timeline_.calls[call].start, id);
    list_.add("f", "ac2g", "ac2g", place, slice.start, id + R"(, "bp": "e")");
  }

  const ExportModel& model_;
  const Process& process_;
  const Timeline& timeline_;
  EventList& list_;
  Progress& progress_;
  Correlations correlations_;
  std::uint32_t pid_;
  std::map<Index, std::uint32_t> device_pids_;
  std::vector<std::uint32_t> call_tids_;
  std::vector<Index> launched_;  // the shape of each call's operation
  std::set<Index> joined_;       // spans
  Index usual_backend_ = no_index;
};

std::string device_properties(const Device& device) {
  JsonObject properties;
  properties.add("id", device.index).add("name", device.name);
  if (device.memory_bytes) properties.add("totalGlobalMem", device.memory_bytes);
  if (device.compute_units) properties.add("numSms", device.compute_units);
  return properties.text();
}

}  // namespace

// Trace Compass looks for traceEvents near the start, so all that can be long comes after it.
void write_chrome(const ExportModel& model, Output& out, Progress& progress) {
  out << R"({"schemaVersion": 1, "gpuprofExport": {"version": 1},)"
      << "\n";
  if (model.processes.size() == 1 && model.processes[0].identity.rank) {
    const analysis::ProcessIdentity& identity = model.processes[0].identity;
    out << "\"distributedInfo\": "
        << JsonObject().add("rank", identity.rank).add("world_size", identity.ranks).text()
        << ",\n";
  }
  out << R"("displayTimeUnit": "ns", "traceEvents": [)";
  EventList list(out);
  for (const Process& process : model.processes)
    ProcessWriter(model, process, list, progress).write();
  const std::vector<Device> none;
  out << "\n],\n\"deviceProperties\": "
      << report::json_array(model.processes.empty() ? none : model.processes[0].timeline.devices,
                            device_properties, 1)
      << "}\n";
}

}  // namespace gpuprof::exporting
