#include "analysis/stacks/host_stretches.hpp"

#include <algorithm>

namespace gpuprof::critical_path {
namespace {

using analysis::HostCall;
using CpuReading = analysis::RecordedStacks::CpuReading;
using HostSample = analysis::RecordedStacks::HostSample;

struct StretchSums {
  std::int64_t total_ns = 0;
  Interval longest;
  double measured_ns = 0;
  double running_ns = 0;
  double sampled_ns = 0;
  std::map<StackFrame, double, analysis::FrameOrder> ns_by_line;
};

/// The samples inside a step share its length evenly.
void attribute(const std::vector<HostSample>& samples, Interval step,
               analysis::StackResolver& stacks, StretchSums& sums) {
  const auto first = std::ranges::lower_bound(samples, step.start, {}, &HostSample::time);
  const auto last = std::ranges::lower_bound(first, samples.end(), step.end, {}, &HostSample::time);
  if (first == last) return;
  sums.sampled_ns += static_cast<double>(step.length());
  for (auto sample = first; sample != last; ++sample) {
    if (const StackFrame* site = stacks.call_site_of(sample->stack))
      sums.ns_by_line[*site] +=
          static_cast<double>(step.length()) / static_cast<double>(last - first);
  }
}

/// Readings are at least 1 ms apart, so they say little about a shorter step.
void measure(const std::vector<CpuReading>& readings, Interval step, StretchSums& sums) {
  const std::int64_t middle = step.start + step.length() / 2;
  const auto after = std::ranges::upper_bound(readings, middle, {}, &CpuReading::time);
  if (after == readings.begin() || after == readings.end()) return;
  const auto wall_ns = static_cast<double>(after->time - (after - 1)->time);
  const auto length = static_cast<double>(step.length());
  if (length < wall_ns / 2) return;
  sums.measured_ns += length;
  // The thread is taken to have run in the rest of the interval, where it made calls.
  sums.running_ns += static_cast<double>(after->cpu_ns) - static_cast<double>((after - 1)->cpu_ns) -
                     (wall_ns - length);
}

/// The thread of the step's scope or, in no scope, that of the next call on the path.
Index thread_of(const Timeline& timeline, const Step& step, Index next_call) {
  const analysis::Span& span = timeline.spans[step.span];
  const bool is_of_worker = next_call != no_index && timeline.calls[next_call].inferred;
  if (span.path != analysis::root_path && !span.range && !is_of_worker) return span.thread;
  return next_call != no_index ? timeline.calls[next_call].thread : no_index;
}

}  // namespace

std::vector<HostStretch> host_stretches(const Timeline& timeline, const std::vector<Step>& path,
                                        analysis::StackResolver& stacks,
                                        const std::function<bool(const Step&)>& counts) {
  if (timeline.stacks.links.empty()) return {};
  std::map<Index, std::vector<const HostCall*>> calls_by_thread;
  for (const HostCall& call : timeline.calls) {
    if (call.kept() && call.stack != no_index) calls_by_thread[call.thread].push_back(&call);
  }
  for (auto& [thread, calls] : calls_by_thread) std::ranges::sort(calls, {}, &HostCall::start);

  std::map<StackFrame, std::map<StackFrame, StretchSums, analysis::FrameOrder>,
           analysis::FrameOrder>
      by_lines;
  const auto line_of = [&](const HostCall* call) {
    const StackFrame* site =
        call != nullptr ? stacks.call_site_of(stacks.origin_of(*call).stack) : nullptr;
    return site != nullptr ? *site : StackFrame{};
  };
  Index next_call = no_index;
  for (std::size_t index = path.size(); index-- > 0;) {
    const Step* step = &path[index];
    if (step->call != no_index) next_call = step->call;
    if (step->cause != Cause::host || !counts(*step)) continue;
    const Index thread = thread_of(timeline, *step, next_call);
    const std::vector<const HostCall*>& calls = calls_by_thread[thread];
    const auto next = std::ranges::upper_bound(calls, step->start, {}, &HostCall::start);
    StretchSums& sums = by_lines[line_of(next != calls.begin() ? *(next - 1) : nullptr)]
                                [line_of(next != calls.end() ? *next : nullptr)];
    sums.total_ns = analysis::saturating_add(sums.total_ns, step->length());
    if (step->length() > sums.longest.length()) sums.longest = {step->start, step->end};
    if (const auto readings = timeline.stacks.cpu_times.find(thread);
        readings != timeline.stacks.cpu_times.end())
      measure(readings->second, *step, sums);
    if (const auto samples = timeline.stacks.samples.find(thread);
        samples != timeline.stacks.samples.end())
      attribute(samples->second, *step, stacks, sums);
  }

  const auto if_known = [](const StackFrame& frame) {
    return frame.file.empty() && frame.module.empty() ? std::nullopt : std::optional(frame);
  };
  std::vector<HostStretch> stretches;
  for (const auto& [from, by_end] : by_lines) {
    for (const auto& [to, sums] : by_end) {
      HostStretch stretch{if_known(from), if_known(to), sums.total_ns, sums.longest, {}};
      if (sums.measured_ns > static_cast<double>(sums.total_ns) / 2)
        stretch.blocked_share = std::clamp(1 - sums.running_ns / sums.measured_ns, 0.0, 1.0);
      for (const auto& [line, ns] : sums.ns_by_line) {
        if (ns <= sums.sampled_ns / 2 || sums.sampled_ns < static_cast<double>(sums.total_ns) / 4)
          continue;
        stretch.at = line;
        stretch.at_share = std::min(ns / sums.sampled_ns, 1.0);
      }
      if (stretch.from || stretch.to) stretches.push_back(std::move(stretch));
    }
  }
  std::ranges::stable_sort(stretches, std::greater(), &HostStretch::total_ns);
  return stretches;
}

}  // namespace gpuprof::critical_path
