#include "backends/rocm/hsa/queue_tracker.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>
#include <span>

#include "backends/rocm/hsa/in_flight.hpp"
#include "base/process_state.hpp"
#include "core/record/host_clock.hpp"

namespace gpuprof::rocm::hsa {
namespace {

struct KnownQueue {
  Queue* queue = nullptr;
  Word agent = 0;
  std::uint64_t number = 0;
  bool has_own_tracer = false;  // it is HIP's or OpenCL's, whose backends record its kernels
  int users = 0;                // a device's cooperative queue is handed out several times
  std::uint64_t next = 0;       // the first packet that no doorbell has covered
  std::vector<std::uint64_t> unwritten;  // before that, and still in another thread's hands
};

struct KnownKernel {
  std::string name;
  core::MaybeCount shared_bytes;
};

struct TrackedWindow {
  TrackedWindow(core::Sink sink, core::ClockId clock, std::uint64_t origin_ns, bool has_hip)
      : writer(sink, clock, origin_ns, has_hip) {}

  SubmissionWriter writer;
  InFlight in_flight{writer};
  std::int64_t paired_ns = 0;
  bool has_own_work = false;
};

struct TrackerState {
  std::mutex mutex;
  bool is_running = false;
  std::unordered_map<Word, KnownQueue> queues;  // by doorbell
  std::map<Word, std::uint64_t> copy_queues;    // by agent
  std::uint64_t last_number = 0;
  std::unordered_map<Word, KnownKernel> kernels;
  std::set<Word> own_signals;
  std::vector<Word> spare_signals;  // those of them that are free
  std::optional<TrackedWindow> window;

  /// Null unless the call is recorded.
  TrackedWindow* window_of(const Caller& caller) {
    return window && caller.sink && caller.sink.window == window->writer.sink.window ? &*window
                                                                                     : nullptr;
  }
};
ProcessState<TrackerState> tracker_state;

template <class Use>
void with_state(Use&& use) noexcept {
  const Untraced own;
  try {
    TrackerState& state = tracker_state.get();
    const std::lock_guard lock(state.mutex);
    try {
      use(state);
    } catch (const std::exception&) {
      if (state.window) state.window->writer.sink.drop();
    }
  } catch (const std::exception&) {
    // Without its state, the tracker has no window either.
  }
}

/// 0 if there is none to be had.
Word spare_signal(TrackerState& state) {
  Word signal = 0;
  if (state.spare_signals.empty()) {
    if (!succeeds(hsa_amd_signal_create, 1, 0, 0, gpu_only_signal, &signal)) return 0;
    return *state.own_signals.insert(signal).first;
  }
  signal = state.spare_signals.back();
  state.spare_signals.pop_back();
  succeeds(hsa_signal_store_relaxed, signal, 1);
  return signal;
}

void describe_kernel(const TrackerState& state, const Packet& packet, bool with_config,
                     Submission& submission) {
  const auto known = state.kernels.find(packet.kernel);
  const KnownKernel kernel =
      known != state.kernels.end() ? known->second : KnownKernel{"(unnamed kernel)"};
  submission.name = kernel.name;
  submission.is_work = true;
  if (!with_config) return;
  core::LaunchConfigDef& config = submission.config.emplace();
  config.kind = ActivityKind::kernel;
  config.block = {packet.group[0], packet.group[1], packet.group[2]};
  config.global_size = {packet.items[0], packet.items[1], packet.items[2]};
  config.grid = groups_in(*config.global_size, *config.block);
  config.static_shared_bytes = kernel.shared_bytes;
  if (kernel.shared_bytes && *kernel.shared_bytes <= packet.shared_bytes)
    config.dynamic_shared_bytes = packet.shared_bytes - *kernel.shared_bytes;
}

/// Null for a packet whose layout is unknown.
const char* name_of_other(const Packet& packet) {
  switch (packet.header & 0xff) {
    case barrier_and_packet: return "barrier-AND";
    case barrier_or_packet: return "barrier-OR";
    case agent_packet: return "agent dispatch";
    case vendor_packet:
      return (packet.setup & 0xff) == barrier_value_format ? "barrier-value" : nullptr;
    default: return nullptr;
  }
}

/// For the critical path: what the submission waits for, and what the host can wait for.
void write_links(TrackedWindow& window, const Submission& submission, std::span<const Word> awaited,
                 Word signal) {
  const core::Sink sink = window.writer.sink;
  const core::Correlation correlation{submission.correlation};
  const std::uint64_t context = window.writer.context_of(submission.agent);
  for (const Word other : awaited) {
    if (other != 0) {
      sink.write(core::Wait{sink.source, correlation, WaitKind::stream_for_event, context,
                            submission.queue, other});
    }
  }
  if (signal != 0)
    sink.write(core::Signal{sink.source, correlation, signal, context, submission.queue});
}

void report_missed(TrackedWindow& window, const KnownQueue& queue, std::uint64_t count) {
  const core::Sink sink = window.writer.sink;
  if (count != 0) {
    sink.note(core::Loss{sink.source,
                         queue.has_own_tracer ? core::LossCause::links : core::LossCause::vendor,
                         count});
  }
  window.writer.warn("hsa_packets_missed",
                     "The device could take some HSA packets before the host rang their doorbell "
                     "through HSA, so they are missing or have no times.",
                     "Submit to each queue from one host thread at a time, with hsa_signal_store.");
}

/// Counts the packets that the device has taken without a doorbell that gpuprof saw.
void skip_taken(TrackerState& state, KnownQueue& queue) {
  const std::uint64_t read =
      ApiTable::call(hsa_queue_load_read_index_relaxed, {reinterpret_cast<Word>(queue.queue)});
  if (read <= queue.next) return;
  const std::uint64_t missed = read - std::exchange(queue.next, read);
  if (state.window) report_missed(*state.window, queue, missed);
}

/// `is_rung` if another thread's doorbell has already told the device of the packet.
void take_packet(TrackerState& state, const Caller& caller, const KnownQueue& queue,
                 std::uint64_t index, bool is_rung, Packet& slot, Packet packet) {
  // A program that rewrites only part of a slot leaves our earlier signal in it.
  Word found = packet.signal;
  if (state.own_signals.contains(found)) packet.signal = 0;
  TrackedWindow* window = state.window_of(caller);
  if (window == nullptr) return state.window->in_flight.release(packet.signal);
  Submission submission{caller.correlation, core::HostClock::now(), queue.agent, queue.number,
                        index};
  if ((packet.header & 0xff) == kernel_packet) {
    describe_kernel(state, packet, !queue.has_own_tracer, submission);
  } else if (const char* name = name_of_other(packet)) {
    submission.name = name;
  } else {
    submission.name = "vendor-specific";
    window->in_flight.release(packet.signal);
    return window->writer.write(submission, std::nullopt);
  }
  window->has_own_work = window->has_own_work || submission.config;
  if (!queue.has_own_tracer) {
    const auto barrier = std::bit_cast<BarrierPacket>(packet);
    const bool waits_for_all = (packet.header & 0xff) == barrier_and_packet;
    write_links(*window, submission, std::span(barrier.awaited).first(waits_for_all ? 5 : 0),
                packet.signal);
  }
  if (packet.signal != 0) return window->in_flight.add(packet.signal, std::move(submission));

  if (is_rung) report_missed(*window, queue, 0);
  const Word signal = is_rung ? 0 : spare_signal(state);
  if (signal == 0) return window->writer.write(submission, std::nullopt);
  window->in_flight.add(signal, std::move(submission), &state.spare_signals);
  // A device that looks ahead of the doorbell may have taken the packet, and freed its slot.
  if (!__atomic_compare_exchange_n(&slot.signal, &found, signal, false, __ATOMIC_SEQ_CST,
                                   __ATOMIC_SEQ_CST) ||
      __atomic_load_n(&slot.header, __ATOMIC_ACQUIRE) != packet.header)
    window->in_flight.release(signal);
}

void ring(TrackerState& state, const Caller& caller, KnownQueue& queue, std::uint64_t last) {
  const auto index_of = [&](FunctionId load) {
    return ApiTable::call(load, {reinterpret_cast<Word>(queue.queue)});
  };
  skip_taken(state, queue);
  const std::uint64_t written = index_of(hsa_queue_load_write_index_relaxed);
  const std::uint64_t end = std::max(queue.next, last < written ? last + 1 : written);
  const std::uint64_t begin = std::exchange(queue.next, end);
  std::vector<std::uint64_t> indexes = std::exchange(queue.unwritten, {});
  if (!state.window) return;

  const std::uint64_t read = index_of(hsa_queue_load_read_index_relaxed);
  std::uint64_t missed = 0;
  for (std::uint64_t index = begin; index < end; ++index) indexes.push_back(index);
  for (const std::uint64_t index : indexes) {
    Packet& slot = static_cast<Packet*>(queue.queue->ring)[index % queue.queue->size];
    const std::uint16_t header = __atomic_load_n(&slot.header, __ATOMIC_ACQUIRE);
    if (index >= read && (header & 0xff) != invalid_packet) {
      Packet packet = slot;
      packet.header = header;
      take_packet(state, caller, queue, index, index < begin, slot, packet);
    } else if (index < read || index == last) {
      ++missed;
    } else {
      queue.unwritten.push_back(index);
    }
  }
  if (missed != 0) report_missed(*state.window, queue, missed);
}

}  // namespace

void QueueTracker::runtime_starts() noexcept {
  with_state([](TrackerState& state) { state.is_running = true; });
}

void QueueTracker::runtime_ends() noexcept {
  with_state([](TrackerState& state) {
    state.is_running = false;
    for (auto& [doorbell, queue] : state.queues) skip_taken(state, queue);
    if (state.window) {
      state.window->in_flight.give_up([](const Submission&) { return true; });
      state.window->writer.pair_clock();
      state.window->writer.forget_devices();
    }
    state.queues.clear();
    state.copy_queues.clear();
    state.own_signals.clear();
    state.spare_signals.clear();
  });
}

void QueueTracker::add_queue(Queue* queue, Word agent, bool is_of_runtime) noexcept {
  with_state([&](TrackerState& state) {
    KnownQueue& known = state.queues[queue->doorbell];
    if (known.users++ != 0) return;
    known = {queue,
             agent,
             ++state.last_number,
             is_of_runtime,
             1,
             ApiTable::call(hsa_queue_load_write_index_relaxed, {reinterpret_cast<Word>(queue)})};
    succeeds(hsa_amd_profiling_set_profiler_enabled, queue, 1);
  });
}

void QueueTracker::add_kernel(Word symbol, Word kernel) noexcept {
  with_state([&](TrackerState& state) {
    std::uint32_t length = 0;
    if (!succeeds(hsa_executable_symbol_get_info, symbol, symbol_name_length, &length)) return;
    KnownKernel known{std::string(length, '\0')};
    succeeds(hsa_executable_symbol_get_info, symbol, symbol_name, known.name.data());
    if (known.name.ends_with(".kd")) known.name.resize(length - 3);  // it names the descriptor
    if (std::uint32_t bytes = 0;
        succeeds(hsa_executable_symbol_get_info, symbol, symbol_shared_bytes, &bytes))
      known.shared_bytes = bytes;
    state.kernels[kernel] = std::move(known);
  });
}

bool QueueTracker::before_store(const Caller& caller, Word signal, Word value) noexcept {
  bool is_doorbell = false;
  with_state([&](TrackerState& state) {
    const auto queue = state.queues.find(signal);
    is_doorbell = queue != state.queues.end();
    if (is_doorbell) return ring(state, caller, queue->second, value);
    if (state.window) state.window->in_flight.write_if_finished(signal);
  });
  return is_doorbell;
}

Word QueueTracker::before_copy(const Caller& caller, const Arguments& arguments) noexcept {
  const Word signal = arguments[7];
  Word followed = 0;
  with_state([&](TrackerState& state) {
    if (!state.window || signal == 0) return;
    TrackedWindow* window = state.window_of(caller);
    const Word bytes = arguments[4];
    if (window == nullptr || caller.is_runtime || bytes == 0)
      return state.window->in_flight.release(signal);
    // The runtime gives the work to the source's GPU, or else to the destination's.
    SubmissionWriter& writer = window->writer;
    const Word agent = writer.device_of(arguments[3]) ? arguments[3] : arguments[1];
    if (!writer.device_of(agent)) return window->in_flight.release(signal);
    const auto [queue, added] = state.copy_queues.try_emplace(agent, state.last_number + 1);
    if (added) {
      ++state.last_number;
      succeeds(hsa_amd_profiling_async_copy_enable, 1);
    }
    const auto place = [&](Word address) {
      PointerInfo info;
      return succeeds(hsa_amd_pointer_info, address, &info) ? place_of(info, writer.devices())
                                                            : Place{};
    };
    core::LaunchConfigDef config;
    describe_copy(place(arguments[2]), place(arguments[0]), config);
    config.kind = direction_of(config, MemoryKind::pageable);
    Submission submission{
        caller.correlation, {}, agent, queue->second, {}, {}, true, config, bytes};
    const std::size_t awaited = arguments[6] != 0 ? static_cast<std::uint32_t>(arguments[5]) : 0;
    write_links(*window, submission, {pointer_in<Word>(arguments[6]), awaited}, signal);
    window->in_flight.add(signal, std::move(submission));
    window->has_own_work = true;
    followed = signal;
  });
  return followed;
}

void QueueTracker::copy_failed(Word signal) noexcept {
  with_state([&](TrackerState& state) {
    if (state.window) state.window->in_flight.forget(signal);
  });
}

void QueueTracker::before_unseen_work(const Caller& caller) noexcept {
  with_state([&](TrackerState& state) {
    if (TrackedWindow* window = state.window_of(caller)) {
      window->writer.warn("hsa_work_not_shown",
                          "The device work of hsa_memory_copy, hsa_amd_memory_fill and "
                          "hsa_amd_memory_async_copy_rect is not recorded, but their calls are.",
                          "Read their time from the API calls.", Severity::info);
    }
  });
}

void QueueTracker::before_wait(const Caller& caller, Word signal) noexcept {
  caller.sink.write(core::Wait{.source = caller.sink.source,
                               .correlation = core::Correlation{caller.correlation},
                               .kind = WaitKind::host_for_event,
                               .event = signal});
}

void QueueTracker::before_signal_ends(Word signal) noexcept {
  with_state([&](TrackerState& state) {
    if (state.window) state.window->in_flight.release(signal);
  });
}

void QueueTracker::before_queue_ends(const Queue* queue) noexcept {
  with_state([&](TrackerState& state) {
    const auto known = std::ranges::find_if(
        state.queues, [&](const auto& entry) { return entry.second.queue == queue; });
    if (known == state.queues.end() || --known->second.users != 0) return;
    const std::uint64_t number = known->second.number;
    skip_taken(state, known->second);
    state.queues.erase(known);
    if (state.window)
      state.window->in_flight.give_up([&](const Submission& one) { return one.queue == number; });
  });
}

void QueueTracker::open(core::Sink sink, core::ClockId clock, std::uint64_t origin_ns) {
  const bool has_hip = find_hip(false) != nullptr;  // takes the loader's lock, and so before ours
  TrackerState& state = tracker_state.get();
  const std::lock_guard lock(state.mutex);
  state.window.reset();
  const Untraced own;
  for (auto& [doorbell, queue] : state.queues) skip_taken(state, queue);
  state.window.emplace(sink, clock, origin_ns, has_hip);
}

void QueueTracker::poll() {
  with_state([](TrackerState& state) {
    constexpr std::int64_t pair_interval_ns = 100'000'000;
    if (!state.window || !state.is_running) return;
    state.window->in_flight.write_finished();
    if (monotonic_ns() - state.window->paired_ns < pair_interval_ns) return;
    state.window->paired_ns = monotonic_ns();
    state.window->writer.pair_clock();
  });
}

bool QueueTracker::has_outstanding(std::uint64_t from, std::uint64_t to) {
  poll();
  bool found = false;
  with_state([&](TrackerState& state) {
    found = state.window &&
            std::ranges::any_of(state.window->in_flight.between(from, to), &Submission::is_work);
  });
  return found;
}

std::string QueueTracker::pending_records(std::uint64_t from, std::uint64_t to) {
  std::string records;
  with_state([&](TrackerState& state) {
    if (!state.window || !state.is_running) return;
    for (auto& [doorbell, queue] : state.queues) skip_taken(state, queue);
    state.window->in_flight.write_finished();
    state.window->writer.pair_clock();
    for (const Submission* submission : state.window->in_flight.between(from, to))
      records += state.window->writer.pending_records(*submission);
  });
  return records;
}

bool QueueTracker::close() {
  bool had_own_work = false;
  with_state([&](TrackerState& state) {
    had_own_work = state.window && state.window->has_own_work;
    state.window.reset();
  });
  return had_own_work;
}

void QueueTracker::forget_after_fork() noexcept {
  tracker_state.abandon();
}

}  // namespace gpuprof::rocm::hsa
