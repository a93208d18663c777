#include <algorithm>
#include <map>

#include "analysis/timeline/timeline_builder.hpp"

namespace gpuprof::analysis {

using namespace core;

void add_dependencies(Timeline& timeline, std::vector<Signal> signals,
                      const std::vector<core::Wait>& waits, const FindCall& find_call) {
  // A serial names one recording of an event; without one, the latest before the wait is meant.
  const auto key_of = [](const Signal& signal) {
    return std::tuple(signal.source, signal.event, signal.correlation);
  };
  std::ranges::sort(signals, {}, key_of);
  std::map<std::tuple<SourceId, std::uint64_t, std::uint64_t>, const Signal*> by_serial;
  for (const Signal& signal : signals) {
    if (signal.serial != 0) by_serial[{signal.source, signal.event, signal.serial}] = &signal;
  }
  const auto completes_event = [&](const Signal& signal) {
    const Index call = find_call(signal.source, signal.correlation);
    return call != no_index &&
           timeline.facts.role(timeline.names[timeline.calls[call].name]).completes_event;
  };
  const auto awaited_by = [&](const core::Wait& wait) -> const Signal* {
    if (!wait.event) return nullptr;
    if (wait.serial != 0) {
      const auto found = by_serial.find({wait.source, *wait.event, wait.serial});
      return found != by_serial.end() ? found->second : nullptr;
    }
    const auto later = std::ranges::lower_bound(
        signals, std::tuple(wait.source, *wait.event, wait.correlation), {}, key_of);
    if (later == signals.begin()) return nullptr;
    const Signal& signal = *(later - 1);
    const auto is_meant = [&](const Signal& one) {
      return one.source == wait.source && one.event == *wait.event;
    };
    if (!is_meant(signal)) return nullptr;
    // A user event is waited for first, and completed later.
    const bool completed_later =
        !signal.stream && later != signals.end() && is_meant(*later) && completes_event(*later);
    return completed_later ? &*later : &signal;
  };

  for (const core::Wait& wait : waits) {
    const WaitKind kind = wait.kind <= WaitKind::barrier ? wait.kind : WaitKind::other;
    Dependency dependency{kind,        find_call(wait.source, wait.correlation),
                          no_index,    wait.stream,
                          {},          wait.context,
                          wait.context};
    if (dependency.call == no_index) continue;
    if (const Signal* signal = awaited_by(wait)) {
      dependency.awaited_call = find_call(signal->source, signal->correlation);
      dependency.awaited_stream = signal->stream;
      dependency.awaited_context = signal->context;
    } else if (kind == WaitKind::host_for_operation) {
      dependency.awaited_call = dependency.call;
      dependency.awaited_stream = wait.stream;
    }
    timeline.dependencies.push_back(dependency);
  }
}

}  // namespace gpuprof::analysis
