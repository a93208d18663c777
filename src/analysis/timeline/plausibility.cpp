#include "analysis/timeline/plausibility.hpp"

#include "analysis/formatting/formatting.hpp"
#include "analysis/formatting/short_names.hpp"
#include "base/id_map.hpp"
#include "base/pattern.hpp"

namespace gpuprof::analysis {
namespace {

enum class LaunchCheck : std::uint8_t { unseen, other, launch, end_capture, wait, wait_for_device };

LaunchCheck check_for(const Timeline& timeline, const std::string& call) {
  const core::CallRole role = timeline.facts.role(call);
  if (has_any(call, {"EndCapture"})) return LaunchCheck::end_capture;
  if (role.only_waits)
    return role.waits_for_device ? LaunchCheck::wait_for_device : LaunchCheck::wait;
  return has_any(call, {"LaunchKernel", "LaunchCooperativeKernel"}) ? LaunchCheck::launch
                                                                    : LaunchCheck::other;
}

}  // namespace

std::optional<Diagnostic> find_impossible_duration(const Timeline& timeline,
                                                   std::span<const DeviceOperation> operations) {
  // A dependent launch may overlap the kernel before it, but a chain of them does not go so far.
  constexpr std::uint64_t impossible_count = 4;
  struct Cover {
    const DeviceOperation* kernel = nullptr;
    std::uint64_t covered = 0;
  };
  IdMap<Index, Cover> by_queue;
  Cover worst;
  for (const DeviceOperation& operation : operations) {
    if (!operation.kept() || operation.call == no_index ||
        timeline.kind_of(operation) != ActivityKind::kernel ||
        timeline.queues[operation.queue].out_of_order)
      continue;
    Cover& cover = by_queue[operation.queue];
    if (cover.kernel == nullptr || operation.end >= cover.kernel->end) {
      cover = {&operation};
    } else if (operation.correlation > cover.kernel->correlation &&
               ++cover.covered > worst.covered) {
      worst = cover;
    }
  }
  if (worst.covered < impossible_count) return std::nullopt;
  const std::string& backend = timeline.names[timeline.configs[worst.kernel->config].backend];
  // The external backend's queues promise no order.
  if (timeline.facts.api(backend).has_unseen_calls) return std::nullopt;
  return Diagnostic{"impossible_duration", Severity::warning, backend,
                    "One launch of " + formatting::short_name(timeline.name_of(*worst.kernel)) +
                        " lasts " + formatting::time_text(worst.kernel->length()) + " and spans " +
                        std::to_string(worst.covered) +
                        " later kernels of its own stream, so its end is probably a bad timestamp. "
                        "It is in the totals as recorded.",
                    "Trust that kernel's median and not its total, or record again."};
}

std::uint64_t count_launches_without_work(const Timeline& timeline, std::span<const HostCall> calls,
                                          std::span<const DeviceOperation> operations) {
  const auto first_call = static_cast<std::size_t>(calls.data() - timeline.calls.data());
  std::vector<bool> has_work(calls.size());
  for (const DeviceOperation& operation : operations) {
    if (operation.call != no_index) has_work[operation.call - first_call] = true;
  }
  IdMap<Index, LaunchCheck> checks;
  std::uint64_t unconfirmed = 0;
  std::uint64_t missing = 0;
  for (std::size_t index = 0; index < calls.size(); ++index) {
    const HostCall& call = calls[index];
    if (has_work[index] || call.nested || !call.kept()) continue;
    LaunchCheck& check = checks[call.name];
    if (check == LaunchCheck::unseen) check = check_for(timeline, timeline.names[call.name]);
    // A launch into a stream that is being captured runs nothing.
    if (check == LaunchCheck::end_capture) unconfirmed = 0;
    if (call.result.value_or(0) != 0) continue;
    if (check == LaunchCheck::launch) ++unconfirmed;
    if (check == LaunchCheck::wait_for_device || (check == LaunchCheck::wait && operations.empty()))
      missing += std::exchange(unconfirmed, 0);
  }
  return missing;
}

}  // namespace gpuprof::analysis
