#include "backends/rocm/correlation_tracker.hpp"

#include <algorithm>

namespace gpuprof::rocm {
namespace {

using namespace core;

// Two batches of one stream may be delivered out of order, so a flush's callback can overtake
// records.
constexpr std::int64_t graph_quiet_ns = 20'000'000;
constexpr std::int64_t overdue_ns = 500'000'000;

/// OpenCL's command codes.
enum Command : std::uint32_t {
  read_buffer = 0x11f3,
  write_buffer = 0x11f4,
  read_image = 0x11f6,
  write_image = 0x11f7,
  copy_image = 0x11f8,
  copy_image_to_buffer = 0x11f9,
  copy_buffer_to_image = 0x11fa,
  read_rectangle = 0x1201,
  write_rectangle = 0x1202,
  fill_buffer = 0x1207,
  fill_image = 0x1208,
};

ActivityKind kind_of(const Finished& finished, const LaunchConfigDef& config) {
  // A graph's copies and fills come as dispatches of the runtime's own kernels.
  if (finished.kernel.starts_with("__amd_rocclr_copy")) return ActivityKind::copy_unknown;
  if (finished.kernel.starts_with("__amd_rocclr_fill")) return ActivityKind::fill;
  if (finished.is_kernel) return ActivityKind::kernel;
  switch (finished.command) {
    case read_buffer:
    case read_rectangle:
      return config.source_memory == MemoryKind::pinned ? ActivityKind::copy_htoh
                                                        : ActivityKind::copy_dtoh;
    case write_buffer:
    case write_rectangle:
      return config.destination_memory == MemoryKind::pinned ? ActivityKind::copy_htoh
                                                             : ActivityKind::copy_htod;
    case read_image: return ActivityKind::copy_atoh;
    case write_image: return ActivityKind::copy_htoa;
    case copy_image: return ActivityKind::copy_atoa;
    case copy_image_to_buffer: return ActivityKind::copy_atod;
    case copy_buffer_to_image: return ActivityKind::copy_dtoa;
    case fill_buffer:
    case fill_image: return ActivityKind::fill;
    default:
      // For the runtime, pinned memory is a buffer like any other, so only the pointers show a
      // direction. What HSA does not know may be managed.
      return direction_of(config, MemoryKind::pinned);
  }
}

/// The runtime labels a copy of pinned memory as a read or a write, and then takes its size from
/// the wrong field. So the arguments go first, and without them such a record's size is not
/// trusted.
MaybeCount bytes_of(const Finished& finished, const Entered* call, std::uint64_t commands) {
  if (finished.is_kernel) return std::nullopt;
  if (call != nullptr && call->bytes && commands == 1) return call->bytes;
  const bool with_host = finished.command == read_buffer || finished.command == write_buffer;
  const bool pageable =
      call != nullptr && (call->config.source_memory == MemoryKind::pageable ||
                          call->config.destination_memory == MemoryKind::pageable);
  return finished.bytes != 0 && (!with_host || pageable) ? MaybeCount(finished.bytes)
                                                         : std::nullopt;
}

}  // namespace

std::string records_held(const std::string& message) {
  return encoded(WindowFact{Fact::end_missing},
                 record_of(Diagnostic{"records_held", Severity::warning, "rocm", message,
                                      "Call hipDeviceSynchronize first."}));
}

std::uint64_t StreamNumbers::of(const Stream& stream) {
  if (stream.handle == nullptr && stream.thread == 0 && stream.branch == 0) return 0;
  const auto [entry, added] = known_.try_emplace(stream, last_ + 1);
  return added ? ++last_ : entry->second;
}

void StreamNumbers::forget(const Stream& stream) {
  known_.erase(known_.lower_bound(stream),
               known_.upper_bound({stream.device, stream.handle, stream.thread, ~std::size_t{0}}));
}

void CorrelationTracker::take(Message message, std::int64_t now_ns) {
  if (message.window != setting_.sink.window) return;
  std::visit([&](auto& content) { add(std::move(content), now_ns); }, message.content);
}

void CorrelationTracker::add(Entered entered, std::int64_t now_ns) {
  if (entered.role == Role::destroy_stream || entered.role == Role::changes_graph)
    branches_.clear();
  if (entered.role == Role::destroy_stream) return streams_.forget(entered.stream);
  if (entered.role == Role::changes_graph) return void(++graph_changes_);
  if (entered.role == Role::graph && runtime_.loses_graph_kernels) {
    warn_once(warned_of_graphs_,
              {"hip_loses_graph_kernels", Severity::warning, "rocm",
               "ROCm 7.2.0 and 7.2.1 give no record of some of a graph's kernels, so the kernels "
               "of this profile's graphs may be too few.",
               "Use ROCm 7.2.2 or later."});
  }
  const Sink sink = setting_.sink;
  const Correlation correlation{entered.correlation};
  const auto device = static_cast<std::uint64_t>(std::max(entered.stream.device, 0));
  const std::uint64_t stream = streams_.of(entered.stream);
  const auto wait = [&](WaitKind kind, MaybeCount on, MaybeCount event) {
    sink.write(core::Wait{sink.source, correlation, kind, device, on, event});
  };
  switch (entered.role) {
    case Role::signal:
      sink.write(Signal{sink.source, correlation, entered.event, device, stream});
      break;
    case Role::stream_waits: return wait(WaitKind::stream_for_event, stream, entered.event);
    case Role::wait_for_event: return wait(WaitKind::host_for_event, {}, entered.event);
    case Role::wait_for_stream: return wait(WaitKind::host_for_stream, stream, {});
    case Role::wait_for_device:
      held_[entered.stream.device].wait = entered.correlation;
      return wait(WaitKind::host_for_context, {}, {});
    default:
      launches_[entered.correlation] = {.entered = entered,
                                        .stream = stream,
                                        .updated_ns = now_ns,
                                        .graph_changes = graph_changes_};
  }
  if (entered.role != Role::graph) return;
  std::shared_ptr<Branches>& branches = branches_[{stream, entered.graph}];
  if (!branches) branches = std::make_shared<Branches>();
  launches_[entered.correlation].branches = branches;
}

void CorrelationTracker::add(Returned returned, std::int64_t now_ns) {
  for (auto& [device, held] : held_) {
    if (held.wait == returned.correlation) held.finished_wait = held.wait;
  }
  const auto entry = launches_.find(returned.correlation);
  if (entry == launches_.end()) return;
  Launch& launch = entry->second;
  launch.entered.config.registers = returned.registers;
  launch.entered.config.static_shared_bytes = returned.static_shared_bytes;
  launch.returned = std::move(returned);
  launch.updated_ns = now_ns;
  for (const Finished& finished : std::exchange(launch.early, {})) write(finished, &launch);
  close_if_complete(entry);
}

void CorrelationTracker::add(Finished finished, std::int64_t now_ns) {
  const bool from_outside = runtime_.layout
                                ? finished.correlation <= setting_.earlier_calls
                                : finished.start_ns != 0 && finished.start_ns < setting_.origin_ns;
  if (from_outside) return;
  const auto entry = launches_.find(finished.correlation);
  if (entry == launches_.end()) return write(std::move(finished), nullptr);
  Launch& launch = entry->second;
  ++launch.records;
  launch.updated_ns = now_ns;
  if (!launch.returned) return launch.early.push_back(std::move(finished));
  write(std::move(finished), &launch);
  close_if_complete(entry);
}

void CorrelationTracker::add(EngineCopy copy, std::int64_t) {
  const auto earlier = call_of_engine_signal_.extract(copy.signal);
  const bool is_read = copy.end_ns != 0;
  const auto entry = launches_.find(is_read && earlier ? earlier.mapped() : copy.correlation);
  if (entry == launches_.end()) return;
  if (!is_read) call_of_engine_signal_[copy.signal] = copy.correlation;
  entry->second.unread_engine_copies += is_read ? -1 : 1;
  entry->second.engine_end_ns = std::max(entry->second.engine_end_ns, copy.end_ns);
}

void CorrelationTracker::add(Flushed flushed, std::int64_t now_ns) {
  for (auto& [correlation, launch] : launches_) {
    if (launch.ticket != flushed.ticket) continue;
    launch.flushed = flushed.done;
    any_flushed_ = any_flushed_ || flushed.done;
    if (flushed.done) {
      launch.updated_ns = now_ns;
    } else {
      launch.ticket = 0;
    }
  }
}

/// The number of a graph's records is unknown, so only a flush closes its launch.
void CorrelationTracker::close_if_complete(Launches::iterator entry) {
  const Launch& launch = entry->second;
  if (launch.missing() == 0 &&
      (launch.entered.role != Role::graph || launch.returned->commands == 0))
    launches_.erase(entry);
}

void CorrelationTracker::close_flushed(std::int64_t now_ns) {
  if (!std::exchange(any_flushed_, false)) return;
  std::erase_if(launches_, [&](const auto& entry) {
    const Launch& launch = entry.second;
    if (!launch.flushed) return false;
    const auto tally = graphs_.find(launch.entered.graph);
    const bool expects_more =
        launch.missing() != 0 ||
        (tally != graphs_.end() && launch.records < tally->second.most_records &&
         launch.graph_changes == tally->second.graph_changes);
    if (now_ns - launch.updated_ns < (expects_more ? overdue_ns : graph_quiet_ns)) {
      any_flushed_ = true;
      return false;
    }
    if (launch.entered.role == Role::graph) {
      count_lost_nodes(launch);
    } else {
      setting_.sink.note(Loss{setting_.sink.source, LossCause::vendor, launch.missing()});
    }
    return true;
  });
}

/// HIP 6.3 and 6.4 run a graph's other branches on streams of their own, which nothing but
/// hipDeviceSynchronize flushes. Only a graph without branches has prepared packets there.
bool CorrelationTracker::may_hold_branches() const {
  return !runtime_.version.before(6, 3) && runtime_.version.before(7, 0);
}

/// The number of a graph's records is unknown, but each of its launches must give the same.
void CorrelationTracker::count_lost_nodes(const Launch& launch) {
  if (may_hold_branches()) return;
  GraphTally& tally = graphs_[launch.entered.graph];
  if (launch.graph_changes < tally.graph_changes) return;
  if (launch.graph_changes > tally.graph_changes) tally = {launch.graph_changes};
  const std::uint64_t lost = launch.records > tally.most_records
                                 ? (launch.records - tally.most_records) * tally.launches
                                 : tally.most_records - launch.records;
  tally.most_records = std::max(tally.most_records, launch.records);
  ++tally.launches;
  if (lost != 0) setting_.sink.note(Loss{setting_.sink.source, LossCause::vendor, lost});
}

void CorrelationTracker::warn_once(bool& warned, const Diagnostic& diagnostic) const {
  if (!std::exchange(warned, true)) setting_.sink.diagnose(diagnostic);
}

/// A graph's parallel branches run on queues of their own, and so get streams of their own.
std::uint64_t CorrelationTracker::stream_of(const Finished& finished, Launch* launch) {
  if (!runtime_.layout) return finished.queue;
  const auto [entry, is_new] = stream_of_queue_.try_emplace({finished.node, finished.queue});
  std::uint64_t& latest = entry->second;
  if (launch == nullptr && is_new && finished.correlation != 0)
    latest = streams_.of({.device = -1, .thread = finished.node, .branch = finished.queue + 1});
  if (launch == nullptr) return latest;
  if (launch->entered.role != Role::graph) return latest = launch->stream;
  Stream stream = launch->entered.stream;
  Branches& branches = *launch->branches;
  stream.branch = std::ranges::find(branches, finished.queue) - branches.begin();
  if (stream.branch == branches.size()) branches.push_back(finished.queue);
  return latest = stream.branch == 0 ? launch->stream : streams_.of(stream);
}

void CorrelationTracker::write(Finished finished, Launch* launch) {
  if (launch != nullptr && launch->entered.role == Role::graph) {
    std::uint64_t& held = held_[launch->entered.stream.device].launch;
    if (may_hold_branches() && finished.is_kernel && finished.command != graph_node_command)
      held = std::max(held, finished.correlation);
  } else if (launch != nullptr && finished.end_ns < finished.start_ns &&
             launch->returned->commands == 1 && launch->unread_engine_copies == 0) {
    finished.end_ns = std::max(finished.end_ns, launch->engine_end_ns);
  }
  LaunchConfigDef config = launch != nullptr ? launch->entered.config : LaunchConfigDef{};
  config.kind = kind_of(finished, config);
  if (!finished.is_kernel && config.grid)
    config = {.kind = config.kind};  // the runtime's own, before a launch

  const auto device = std::ranges::find(runtime_.devices, finished.node, &HipDevice::node);
  const int launched_on = launch != nullptr ? std::max(launch->entered.stream.device, 0) : 0;
  QueueDef queue{.device = device != runtime_.devices.end() ? device->described.index : launched_on,
                 .clock = setting_.clock};
  queue.context = queue.device;
  queue.stream = stream_of(finished, launch);

  Operation operation{.correlation = Correlation{runtime_.layout ? finished.correlation : 0}};
  operation.bytes = launch != nullptr
                        ? bytes_of(finished, &launch->entered, launch->returned->commands)
                        : bytes_of(finished, nullptr, 0);
  if (finished.start_ns == 0 || finished.end_ns < finished.start_ns) {
    operation.timing = Timing::invalid;
    if (!finished.is_kernel && finished.end_ns != 0 && finished.end_ns < finished.start_ns) {
      warn_once(warned_of_copies_,
                {"hip_copy_times_reversed", Severity::warning, "rocm",
                 "HIP gave some copies an end before their start, as 7.2 can for a copy that "
                 "follows a barrier. The copies themselves did not fail.",
                 "Set HSA_ENABLE_SDMA=0, which makes kernels do the copies, or use a later HIP."});
    }
  } else {
    operation.start = stamp_since(setting_.origin_ns, finished.start_ns);
    operation.length = static_cast<std::int64_t>(finished.end_ns - finished.start_ns);
  }
  const bool named_by_call = finished.is_kernel && finished.kernel.empty() && launch != nullptr;
  const std::string& kernel = named_by_call ? launch->returned->kernel : finished.kernel;
  definitions_.write_operation(config.kind == ActivityKind::kernel ? std::string_view(kernel) : "",
                               config, queue, operation);
}

bool CorrelationTracker::has_outstanding(std::uint64_t from, std::uint64_t to) const {
  const auto next = launches_.upper_bound(from);
  return next != launches_.end() && next->first <= to;
}

std::vector<CorrelationTracker::Flush> CorrelationTracker::take_flushes(std::int64_t older_than_ns,
                                                                        bool graphs_only,
                                                                        bool skip_default) {
  std::map<Stream, std::uint32_t> tickets;
  const auto unflushed = [](const Launch& launch) { return launch.returned && launch.ticket == 0; };
  for (const auto& [correlation, launch] : launches_) {
    if (unflushed(launch) && launch.updated_ns <= older_than_ns &&
        (!graphs_only || launch.entered.role == Role::graph) &&
        (!skip_default || launch.entered.stream.handle != nullptr) &&
        !tickets.contains(launch.entered.stream))
      tickets[launch.entered.stream] = ++last_ticket_;
  }
  for (auto& [correlation, launch] : launches_) {
    if (const auto ticket = tickets.find(launch.entered.stream);
        ticket != tickets.end() && unflushed(launch))
      launch.ticket = ticket->second;
  }
  std::vector<Flush> flushes;
  flushes.reserve(tickets.size());
  for (const auto& [stream, ticket] : tickets) flushes.push_back({ticket, stream});
  return flushes;
}

std::set<int> CorrelationTracker::take_stalled_devices(std::int64_t now_ns) {
  std::set<int> devices;
  if (!any_flushed_ || runtime_.version.before(7, 0)) return devices;
  for (auto& [correlation, launch] : launches_) {
    if (!launch.flushed || launch.missing() == 0 || launch.entered.stream.handle != nullptr ||
        now_ns - launch.updated_ns < graph_quiet_ns || std::exchange(launch.stalled, true))
      continue;
    launch.updated_ns = now_ns;
    devices.insert(launch.entered.stream.device);
  }
  return devices;
}

std::string CorrelationTracker::pending_records(std::uint64_t from, std::uint64_t to) {
  std::string records;
  if (std::ranges::any_of(held_, [&](const auto& device) {
        return device.second.launch > std::max(from, device.second.finished_wait);
      })) {
    records = records_held(
        "HIP 6.3 and 6.4 hold back the records of a graph's parallel branches, so some may be "
        "missing.");
  }
  for (auto entry = launches_.upper_bound(from); entry != launches_.end() && entry->first <= to;
       ++entry) {
    const Launch& launch = entry->second;
    const Role role = launch.entered.role;
    if (!launch.returned) {
      // Two records are lost: the call and its command.
      encode_onto(records, Loss{setting_.sink.source, LossCause::still_in_call, 2});
      continue;
    }
    LaunchConfigDef config = launch.entered.config;
    config.kind = role == Role::graph  ? ActivityKind::other
                  : role == Role::fill ? ActivityKind::fill
                  : role == Role::copy ? direction_of(config, MemoryKind::pageable)
                                       : ActivityKind::kernel;
    const auto device = static_cast<std::uint64_t>(std::max(launch.entered.stream.device, 0));
    const QueueDef queue{
        .device = device, .context = device, .stream = launch.stream, .clock = setting_.clock};
    const std::uint64_t count = role == Role::graph ? (launch.flushed ? 0 : 1) : launch.missing();
    for (std::uint64_t index = 0; index < count; ++index) {
      Operation operation{.correlation = Correlation{entry->first},
                          .bytes = count == 1 ? launch.entered.bytes : std::nullopt,
                          .timing = Timing::pending};
      if (definitions_.complete(role == Role::graph ? "[HIP graph]" : launch.returned->kernel,
                                config, queue, operation)) {
        encode_onto(records, operation);
      } else {
        encode_onto(records, Loss{setting_.sink.source, LossCause::buffer_full, 1});
      }
    }
  }
  return records;
}

}  // namespace gpuprof::rocm
