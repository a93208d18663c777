// Rules on allocating memory, and on migrations of managed memory.
#include <algorithm>

#include "analysis/advice/evidence.hpp"

namespace gpuprof::advice {
namespace {

void report_loop(const Evidence& evidence, const Candidate& calls, bool frees_too,
                 std::vector<Finding>& findings) {
  const Wording reuse{.any = "Allocate once and reuse the buffers.",
                      .cuda =
                          "Allocate once and reuse the buffers, or use a pool such as "
                          "cudaMallocAsync's. A free also waits for the device.",
                      .hip =
                          "Allocate once and reuse the buffers, or use a pool such as "
                          "hipMallocAsync's. A free also waits for the device.",
                      .pytorch =
                          "The caching allocator gives memory back to the driver. Remove "
                          "torch.cuda.empty_cache() from the loop or, if memory is short, set "
                          "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True."};
  const Wording grow{.any =
                         "Allocate before the loop. If this is a framework's pool growing, warm up "
                         "before the window.",
                     .pytorch =
                         "The caching allocator is growing. Run a few steps before the window, "
                         "with the largest shapes first."};
  calls.report(evidence, "allocation_in_loop", "Allocating in a loop",
               counted(calls.count, "call") +
                   " allocate or free memory between launches, and take " +
                   time_text(calls.total_ns) + ", most of it in " + calls.name(evidence) + ".",
               evidence.dialect.word(frees_too ? reuse : grow), findings);
}

void report_slow(const Evidence& evidence, const Candidate& slow, std::vector<Finding>& findings) {
  const analysis::Timeline& timeline = evidence.timeline;
  std::string seen = counted(slow.count, "call that allocates or frees memory takes",
                             "calls that allocate or free memory take") +
                     " " + time_text(slow.stake_ns) + " on the critical path, most of it in " +
                     slow.name(evidence) + ".";
  const auto memory =
      std::ranges::find_if(timeline.memory_events, [&](const analysis::MemoryEvent& event) {
        return !event.record.freed &&
               raw(event.record.correlation) == timeline.calls[slow.worst].correlation;
      });
  if (memory != timeline.memory_events.end())
    seen += " The slowest is for " + bytes_text(memory->record.bytes) + ".";
  if (slow.name(evidence) == "cudaFree")
    seen += " Libraries also call cudaFree(0) to start themselves, which only a warm-up avoids.";
  slow.report(evidence, "slow_allocation", "Slow allocations", std::move(seen),
              evidence.dialect.word(
                  {.any = "Allocate at start-up or on another thread, keep the buffers, and pin no "
                          "more host memory than the transfers need.",
                   .opencl = "Create the buffers once, at start-up, and without "
                             "CL_MEM_COPY_HOST_PTR unless they need the data.",
                   .pytorch = "Run a step before the window, so that the caching allocator has its "
                              "memory, and pin no more host memory than the transfers need."}),
              findings);
}

void check_allocating(const Evidence& evidence, std::vector<Finding>& findings) {
  constexpr std::int64_t slow_ns = 1'000'000;
  const analysis::Timeline& timeline = evidence.timeline;
  // In a recording of a whole process, the first allocation or free usually creates the context.
  bool may_create_context = timeline.origin() == analysis::Origin::command ||
                            timeline.origin() == analysis::Origin::environment;
  Candidate calls;
  Candidate slow;
  Rounds allocations;
  Rounds releases;
  for (Index call = 0; call < timeline.calls.size(); ++call) {
    const core::CallRole& role = evidence.graph.roles[call];
    const bool launches = evidence.graph.launched[call] != no_index;
    if (!launches && !role.allocates && !role.frees) continue;
    if ((std::exchange(may_create_context, false) && !launches) || !evidence.counts_call(call))
      continue;
    if (launches) {
      allocations.note_launch();
      releases.note_launch();
    }
    if (!role.allocates && !role.frees) continue;
    (role.allocates ? allocations : releases).note_call();
    calls.add_call(evidence, call, evidence.call_ns[call]);
    if (evidence.call_ns[call] >= slow_ns) slow.add_call(evidence, call, evidence.call_ns[call]);
  }
  // A few slow calls are not a loop's doing, even if there is one.
  const bool few_are_slow = slow.count < many && slow.count < calls.count / 2 &&
                            slow.stake_ns > calls.stake_ns - calls.stake_ns / 10;
  if (allocations.is_loop() && !few_are_slow)
    return report_loop(evidence, calls, releases.is_loop(), findings);
  if (slow.count != 0 && slow.stake_ns >= evidence.selection.length() / 20)
    report_slow(evidence, slow, findings);
}

void check_migrations(const Evidence& evidence, std::vector<Finding>& findings) {
  // A prefetch moves whole blocks of this size, and a page fault mostly less.
  constexpr std::uint64_t block_bytes = std::uint64_t{2} << 20;
  // The time between migrations that come this close together goes to handling the faults.
  constexpr std::int64_t fault_handling_ns = 200'000;
  Candidate faults;
  std::int64_t end_ns = -analysis::time_limit;
  evidence.for_each_operation([&](Index index, const DeviceOperation& operation) {
    if (evidence.config_of(index).kind != ActivityKind::migrate || operation.call != no_index ||
        operation.bytes >= block_bytes)
      return;
    const std::int64_t since =
        operation.start <= end_ns + fault_handling_ns ? end_ns : operation.start;
    faults.add_operation(evidence, index, std::max<std::int64_t>(operation.end - since, 0));
    end_ns = std::max(end_ns, operation.end);
  });
  if (faults.count < many) return;
  faults.report(
      evidence, "migrations", "Managed memory migrates on page faults",
      counted(faults.count, "migration") + " move " + bytes_text(faults.bytes) + ", " +
          bytes_text(faults.bytes / static_cast<double>(faults.count)) + " at a time, and take " +
          time_text(faults.total_ns) +
          ". The kernel or thread that touched the memory stalls meanwhile.",
      evidence.dialect.word(
          {.any = "Move the data ahead of its use, and keep the host from touching it between "
                  "kernels.",
           .cuda = "Call cudaMemPrefetchAsync before the kernel, and keep the host from touching "
                   "the data between kernels. Or use cudaMalloc and explicit copies.",
           .hip = "Call hipMemPrefetchAsync before the kernel, and keep the host from touching the "
                  "data between kernels. Or use hipMalloc and explicit copies."}),
      findings);
}

}  // namespace

void check_memory(const Evidence& evidence, std::vector<Finding>& findings) {
  check_allocating(evidence, findings);
  check_migrations(evidence, findings);
}

}  // namespace gpuprof::advice
