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

/// For the runtime, pinned memory is a buffer like any other, so only the pointers show a
/// direction.
ActivityKind direction_of(const LaunchConfigDef& config, MemoryKind host) {
  const MemoryKind from = config.source_memory;
  const MemoryKind to = config.destination_memory;
  const auto on_host = [&](MemoryKind memory) {
    return memory == MemoryKind::pinned || memory == host;
  };
  if (config.source_device) return ActivityKind::copy_ptop;
  if (from == MemoryKind::device && to == MemoryKind::device) return ActivityKind::copy_dtod;
  if (from == MemoryKind::device && on_host(to)) return ActivityKind::copy_dtoh;
  if (on_host(from) && to == MemoryKind::device) return ActivityKind::copy_htod;
  return on_host(from) && on_host(to) ? ActivityKind::copy_htoh : ActivityKind::copy_unknown;
}

ActivityKind kind_of(const Finished& finished, const LaunchConfigDef& config) {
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
      return direction_of(config, MemoryKind::pinned);  // what HSA does not know may be managed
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

std::uint64_t StreamNumbers::of(const Stream& stream) {
  if (stream.handle == nullptr && stream.thread == 0) return 0;
  const auto [entry, added] = known_.try_emplace(stream, last_ + 1);
  return added ? ++last_ : entry->second;
}

void CorrelationTracker::take(Message message, std::int64_t now_ns) {
  if (message.window != setting_.sink.window) return;
  std::visit([&](auto& content) { add(std::move(content), now_ns); }, message.content);
}

void CorrelationTracker::add(Entered entered, std::int64_t now_ns) {
  if (entered.role == Role::destroy_stream) return streams_.forget(entered.stream);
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
    case Role::wait_for_device: return wait(WaitKind::host_for_context, {}, {});
    default:
      launches_[entered.correlation] = {.entered = entered, .stream = stream, .updated_ns = now_ns};
  }
}

void CorrelationTracker::add(Returned returned, std::int64_t now_ns) {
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
  if (entry == launches_.end()) return write(finished, nullptr);
  Launch& launch = entry->second;
  ++launch.records;
  launch.updated_ns = now_ns;
  if (!launch.returned) return launch.early.push_back(std::move(finished));
  write(finished, &launch);
  close_if_complete(entry);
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
    if (now_ns - launch.updated_ns < (launch.missing() == 0 ? graph_quiet_ns : overdue_ns)) {
      any_flushed_ = true;
      return false;
    }
    // A graph may have no node that gives a record.
    if (launch.entered.role != Role::graph)
      setting_.sink.note(Loss{setting_.sink.source, LossCause::vendor, launch.missing()});
    return true;
  });
}

void CorrelationTracker::write(const Finished& finished, const Launch* launch) {
  LaunchConfigDef config = launch != nullptr ? launch->entered.config : LaunchConfigDef{};
  config.kind = kind_of(finished, config);
  if (!finished.is_kernel && config.grid)
    config = {.kind = config.kind};  // the runtime's own, before a launch

  const auto device = std::ranges::find(runtime_.devices, finished.node, &HipDevice::node);
  const int launched_on = launch != nullptr ? std::max(launch->entered.stream.device, 0) : 0;
  QueueDef queue{.device = device != runtime_.devices.end() ? device->described.index : launched_on,
                 .clock = setting_.clock};
  queue.context = queue.device;
  std::uint64_t& stream = stream_of_queue_[{finished.node, finished.queue}];
  if (launch != nullptr) stream = launch->stream;
  queue.stream = runtime_.layout ? stream : finished.queue;

  Operation operation{.correlation = Correlation{runtime_.layout ? finished.correlation : 0}};
  operation.bytes = launch != nullptr
                        ? bytes_of(finished, &launch->entered, launch->returned->commands)
                        : bytes_of(finished, nullptr, 0);
  if (finished.start_ns == 0 || finished.end_ns < finished.start_ns) {
    operation.timing = Timing::invalid;
  } else {
    operation.start = stamp_since(setting_.origin_ns, finished.start_ns);
    operation.length = static_cast<std::int64_t>(finished.end_ns - finished.start_ns);
  }
  const bool named_by_call = finished.is_kernel && finished.kernel.empty() && launch != nullptr;
  definitions_.write_operation(named_by_call ? launch->returned->kernel : finished.kernel, config,
                               queue, operation);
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

std::string CorrelationTracker::pending_records(std::uint64_t from, std::uint64_t to) {
  std::string records;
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
