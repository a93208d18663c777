#include "backends/opencl/collector.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "backends/opencl/platforms.hpp"
#include "base/process_state.hpp"
#include "core/device/ceilings.hpp"

namespace gpuprof::opencl {
namespace {

using namespace core;

constexpr std::size_t max_waiting = std::size_t{1} << 20;
constexpr std::uint64_t inline_collect_interval = 4;

std::atomic<Command*> inbox{nullptr};  // newest first
std::atomic<std::size_t> submitted{0};
std::atomic<std::size_t> released{0};  // changed only under in_use
// Guards `current` and all that it holds. Releasing an event may run the application's callbacks,
// which may ask for a Pause.
SpinLock in_use;
Collector* current = nullptr;
std::atomic<bool> has_event_callbacks{false};

/// Contexts are numbered in order of first use. Guarded by in_use.
ProcessState<std::map<cl_context, std::uint64_t>> context_numbers;

void release_command(std::unique_ptr<Command>& command) {
  command.reset();
  released.store(released.load(std::memory_order_relaxed) + 1, std::memory_order_release);
}

}  // namespace

void Collector::submit(std::unique_ptr<Command> command, Sink sink) noexcept {
  const std::size_t gone = released.load(std::memory_order_acquire);
  const std::size_t earlier = submitted.fetch_add(1, std::memory_order_relaxed);
  if (earlier - gone >= max_waiting) {
    submitted.fetch_sub(1, std::memory_order_relaxed);
    return sink.drop(LossCause::backlog);
  }
  const std::uint64_t queue = command->queue.serial;
  const bool collects = command->queue.on_cpu && earlier % inline_collect_interval == 0;
  Command* node = command.release();
  node->next = inbox.load(std::memory_order_relaxed);
  while (!inbox.compare_exchange_weak(node->next, node, std::memory_order_release,
                                      std::memory_order_relaxed)) {
  }
  if (collects && !has_event_callbacks.load(std::memory_order_relaxed)) collect_inline(queue);
}

void Collector::note_event_callback() noexcept {
  has_event_callbacks = true;
}

// On a CPU, releasing events on another thread contends for the allocator, which costs the program
// more than reading them itself. With NVIDIA's driver, the opposite holds.
void Collector::collect_inline(std::uint64_t queue) noexcept {
  const std::unique_lock lock(in_use, std::try_to_lock);
  if (!lock || current == nullptr) return;
  try {
    current->take_inbox();
    current->write_first_finished(current->waiting_[queue], 4 * inline_collect_interval);
  } catch (const std::bad_alloc&) {
    // The next poll tries again, and reports it.
  }
}

// The wait is bounded, since the caller may be a driver's callback that the collector is waiting
// for. A count that is then one too high is within the specification, which calls it stale anyway.
Collector::Pause::Pause(std::chrono::milliseconds timeout) : held_(in_use, std::try_to_lock) {
  for (const auto deadline = std::chrono::steady_clock::now() + timeout;
       !held_ && std::chrono::steady_clock::now() < deadline;) {
    std::this_thread::yield();
    if (held_.try_lock()) return;
  }
}

cl_uint Collector::Pause::references_to(cl_event event) const {
  if (!held_) return 0;
  cl_uint count = 0;
  for (const Command* node = inbox.load(std::memory_order_acquire); node != nullptr;
       node = node->next) {
    count += node->event == event ? 1 : 0;
  }
  if (current == nullptr) return count;
  for (const auto& [queue, commands] : current->waiting_) {
    for (const auto& command : commands) count += command->event == event ? 1 : 0;
  }
  return count;
}

Collector::Collector(Sink sink) : sink_(sink), definitions_(sink) {
  const std::lock_guard lock(in_use);
  current = this;
}

Collector::~Collector() {
  const std::lock_guard lock(in_use);
  current = nullptr;
  for (auto& [queue, commands] : waiting_) std::ranges::for_each(commands, release_command);
}

void Collector::forget_after_fork() noexcept {
  inbox = nullptr;
  submitted = released = 0;
  current = nullptr;
  context_numbers.abandon();
  in_use.unlock();
}

void Collector::take_inbox() {
  Command* oldest = nullptr;
  for (Command* node = inbox.exchange(nullptr, std::memory_order_acquire); node != nullptr;) {
    Command* const older = std::exchange(node->next, oldest);
    oldest = std::exchange(node, older);
  }
  while (oldest != nullptr) {
    std::unique_ptr<Command> command(oldest);
    oldest = command->next;
    if (command->window == sink_.window) {
      waiting_[command->queue.serial].push_back(std::move(command));
    } else {
      // Its enqueue outlived an earlier window, which counted it as pending.
      release_command(command);
    }
  }
}

void Collector::Pause::release_finished() const noexcept {
  try {
    if (held_ && current != nullptr) current->write_finished();
  } catch (const std::bad_alloc&) {
    // The next poll tries again, and reports it.
  }
}

void Collector::Pause::write_rest() const noexcept {
  try {
    if (held_ && current != nullptr) current->write_all();
  } catch (const std::exception&) {
    // The stop lists the commands that are left as invalid.
  }
}

bool Collector::poll() {
  const std::lock_guard lock(in_use);
  write_finished();
  std::erase_if(waiting_, [](const auto& queue) { return queue.second.empty(); });
  return waiting_.empty();
}

void Collector::write_first_finished(Commands& commands, std::size_t most) {
  for (; most != 0 && !commands.empty() && write_if_finished(*commands.front()); --most) {
    release_command(commands.front());
    commands.pop_front();
  }
}

void Collector::write_finished() {
  take_inbox();
  for (auto& [queue, commands] : waiting_) {
    write_first_finished(commands, commands.size());
    // Only out of order can a command finish before an earlier one.
    if (!commands.empty() && commands.front()->queue.out_of_order) {
      Commands unfinished;
      for (; !commands.empty(); commands.pop_front()) {
        if (write_if_finished(*commands.front())) {
          release_command(commands.front());
        } else {
          unfinished.push_back(std::move(commands.front()));
        }
      }
      commands.swap(unfinished);
    }
  }
}

bool Collector::has_outstanding(Correlation from, Correlation to) {
  const std::lock_guard lock(in_use);
  take_inbox();
  return std::ranges::any_of(waiting_, [&](const auto& queue) {
    return std::ranges::any_of(queue.second, [&](const auto& command) {
      return command->correlation > from && command->correlation <= to;
    });
  });
}

std::string Collector::as_pending(Correlation from, Correlation to) {
  const std::lock_guard lock(in_use);
  write_finished();
  std::string records;
  for (const auto& [queue, commands] : waiting_) {
    for (const auto& command : commands) {
      if (command->correlation <= from || command->correlation > to) continue;
      if (Operation operation{.timing = Timing::pending}; complete(*command, operation))
        encode_onto(records, operation);
    }
  }
  return records;
}

void Collector::write_rest_as_pending() {
  const std::lock_guard lock(in_use);
  write_all();
}

void Collector::write_all() {
  take_inbox();
  for (auto& [queue, commands] : waiting_) {
    for (; !commands.empty(); commands.pop_front()) {
      if (Operation pending{.timing = Timing::pending};
          !write_if_finished(*commands.front()) && complete(*commands.front(), pending))
        sink_.write(pending);
      release_command(commands.front());
    }
  }
}

bool Collector::write_if_finished(const Command& command) {
  Operation operation;
  if (!command.queue.timed) {
    operation.timing = Timing::untimed;
    if (command.queue.made_before_hooks) {
      warn_once("queue_untimed",
                "A queue was made without CL_QUEUE_PROFILING_ENABLE where gpuprof could not add "
                "it, so its commands have no times.",
                "Call gpuprof::prepare() before creating queues, or create them with that flag.");
    } else {
      warn_once("queue_untimed",
                "A device refused a queue with profiling, so that queue's commands have no times.",
                "Use a device or a queue type that supports CL_QUEUE_PROFILING_ENABLE.");
    }
  } else {
    // The status comes first: for an unfinished command, some drivers report times of zero.
    const auto status = command.event == nullptr
                            ? std::nullopt
                            : info<cl_int>(command.cl->clGetEventInfo, command.event,
                                           cl_event_info{CL_EVENT_COMMAND_EXECUTION_STATUS});
    if (status && *status > CL_COMPLETE) return false;
    if (status == CL_COMPLETE) {
      read_times(command, operation);
    } else {
      operation.timing = Timing::invalid;
      warn_once("command_failed", "An OpenCL command failed, and has no times.",
                "Check the execution status of the commands' events.");
    }
  }
  if (complete(command, operation)) sink_.write(operation);
  return true;
}

void Collector::read_times(const Command& command, Operation& operation) {
  const auto stamp = [&](cl_profiling_info name) {
    return info<cl_ulong>(command.cl->clGetEventProfilingInfo, command.event, name).value_or(0);
  };
  const cl_ulong start = stamp(CL_PROFILING_COMMAND_START);
  const cl_ulong end = stamp(CL_PROFILING_COMMAND_END);
  if (start == 0 || end < start) {
    // NVIDIA's driver (580) does not stamp these. For any other command it is an error.
    const bool optional =
        command.config.kind == ActivityKind::migrate || command.config.kind == ActivityKind::free;
    operation.timing = optional ? Timing::untimed : Timing::invalid;
    if (optional) {
      warn_once("command_untimed",
                "The driver gave no times for a migration or a clEnqueueSVMFree.",
                "None is needed unless those commands matter: all others have their times.");
    }
    return;
  }
  std::optional<cl_ulong>& origin = device_of(command).origin;
  if (!origin) origin = start;
  operation.start = stamp_since(*origin, start);
  operation.length = static_cast<std::int64_t>(end - start);
  if (const cl_ulong queued = stamp(CL_PROFILING_COMMAND_QUEUED)) {
    operation.queued_before = static_cast<std::int64_t>(start - queued);
  }
}

bool Collector::complete(const Command& command, Operation& operation) {
  const DeviceClock& device = device_of(command);
  const auto context =
      context_numbers->try_emplace(command.queue.context, context_numbers->size() + 1).first;
  operation.correlation = command.correlation;
  operation.bytes = command.bytes;
  operation.handed_over = command.handed_over;
  operation.ended_before_call = command.ended_before_call;
  const QueueDef queue{.device = device.index,
                       .context = context->second,
                       .stream = command.queue.serial,
                       .clock = device.clock,
                       .out_of_order = command.queue.out_of_order};
  if (definitions_.complete(command.name, command.config, queue, operation)) return true;
  sink_.drop();
  return false;
}

Collector::DeviceClock& Collector::device_of(const Command& command) {
  const auto [entry, added] = devices_.try_emplace(command.queue.device);
  if (added) {
    const Device device = describe_device(command.queue.device);
    entry->second = {device.index, ClockId{Buffer::new_id()}, {}};
    sink_.note(record_of(sink_.source, with_cached_ceilings(device)));
    if (const auto cost = opencl_driver_cost(device)) sink_.note(*cost);
    sink_.note(ClockDef{entry->second.clock, sink_.source, "device " + std::to_string(device.index),
                        1'000'000'000});
  }
  return entry->second;
}

void Collector::warn_once(const char* code, const char* message, const char* fix) {
  if (warned_.insert(message).second)
    sink_.diagnose({code, Severity::warning, "opencl", message, fix});
}

}  // namespace gpuprof::opencl
