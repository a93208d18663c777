#include <algorithm>

#include "analysis/advice/evidence.hpp"
#include "analysis/timeline/occupancy.hpp"

namespace gpuprof::advice {
namespace {

bool may_fill(const core::LaunchConfigDef& config, const Device& device) {
  return config.kind == ActivityKind::kernel &&
         (!config.grid ||
          analysis::volume(*config.grid) >= static_cast<double>(device.compute_units.value_or(0)));
}

void check_device(const Evidence& evidence, const critical_path::DeviceLoad& load,
                  std::vector<Finding>& findings) {
  const auto used = std::ranges::count_if(
      load.queues, [](const Load& queue) { return queue.operations >= many / 2; });
  if (used < 2 || load.whole.overlapped_ns > load.whole.busy_ns / 100) return;
  const Load& busiest = *std::ranges::max_element(load.queues, {}, &Load::busy_ns);
  Candidate serial;
  std::uint64_t held = 0;
  evidence.for_each_operation([&](Index index, const DeviceOperation& operation) {
    const analysis::Queue& queue = evidence.timeline.queues[operation.queue];
    if (queue.device != load.device) return;
    const critical_path::Graph& graph = evidence.graph;
    const Index edge = graph.deciding[graph.operation_node[index]];
    const bool is_held =
        edge != no_index && graph.edges[edge].kind == critical_path::EdgeKind::stream_wait;
    // It waited only because the device was full.
    if (is_held && graph.edges[edge].inferred &&
        may_fill(evidence.config_of(index), load.whole.device))
      return;
    held += is_held ? 1 : 0;
    if (queue.stream != busiest.stream || queue.context != busiest.context)
      serial.add_operation(evidence, index, evidence.running_ns[index]);
  });
  // Overlap can hide no more work than there is to hide it behind.
  if (load.queues.size() == 2) serial.stake_ns = std::min(serial.stake_ns, busiest.busy_ns);
  if (serial.count < many / 2) return;
  serial.report(
      evidence, "serial_streams", "Streams that never overlap",
      counted(used, "stream") + " of device " + std::to_string(load.whole.device.index) +
          " are busy for " + time_text(load.whole.busy_ns) + ", and together for " +
          time_text(load.whole.overlapped_ns) + ". " +
          (held != 0 ? "Another stream's work holds up " + counted(held, "operation") + "."
                     : "Each one's work is launched after the other's has ended."),
      evidence.dialect.word(
          held != 0 ? Wording{.any = "Drop the waits that are not needed, and keep work out of the "
                                     "legacy default stream or "
                                     "create streams as non-blocking. Kernels that fill the device "
                                     "cannot overlap.",
                              .opencl = "Drop the events from wait lists that do not need them. "
                                        "Kernels that fill the device cannot overlap."}
                    : Wording{.any = "Launch into all streams before waiting for any, with "
                                     "asynchronous copies of pinned "
                                     "memory. Work that is shorter than a launch cannot overlap.",
                              .opencl = "Enqueue into all queues and flush them before waiting for "
                                        "any, with non-blocking transfers. Work that is shorter "
                                        "than an enqueue cannot overlap."}),
      findings);
}

}  // namespace

void check_streams(const Evidence& evidence, std::vector<Finding>& findings) {
  for (const critical_path::DeviceLoad& load : evidence.loads)
    check_device(evidence, load, findings);
}

}  // namespace gpuprof::advice
