// Reads one process's events, and keeps only its communication.
#include "analysis/aggregate/parts.hpp"
#include "analysis/collectives/job.hpp"
#include "analysis/timeline/arithmetic.hpp"
#include "analysis/timeline/memory_budget.hpp"
#include "core/device/kernel_names.hpp"

namespace gpuprof::collectives {
namespace {

using analysis::Timeline;

/// The time that some intervals cover.
class Coverage {
 public:
  void add(Interval one) {
    if (!merged_.empty() && one.start >= merged_.back().start && one.start <= merged_.back().end) {
      merged_.back().end = std::max(merged_.back().end, one.end);
    } else {
      merged_.push_back(one);
    }
  }

  std::int64_t length() {
    std::ranges::sort(merged_, {}, &Interval::start);
    for (const Interval one : std::exchange(merged_, {})) add(one);
    std::int64_t sum = 0;
    for (const Interval one : merged_) sum = analysis::saturating_add(sum, one.length());
    return sum;
  }

 private:
  std::vector<Interval> merged_;
};

struct DeviceCoverage {
  Coverage any_compute;
  Coverage compute;  // this and the next have only the chosen kernels
  Coverage communication;
  Coverage either;  // of any_compute and communication

  void add(Interval kernel, bool communicates, bool is_chosen) {
    if (!communicates) any_compute.add(kernel);
    if (is_chosen) (communicates ? communication : compute).add(kernel);
    if (is_chosen || !communicates) either.add(kernel);
  }
};

/// NCCL builds only a few kernels and lets them serve other collectives too, so this is a guess.
CollectiveKind kind_in_name(std::string_view kernel) {
  using enum CollectiveKind;
  for (const CollectiveKind kind :
       {all_reduce, all_gather, reduce_scatter, broadcast, reduce, send}) {
    if (kernel.find(name_of(kind)) != std::string_view::npos) return kind;
  }
  return unknown;
}

class RankReader {
 public:
  RankReader(Job& job, RankTrace& rank) : job_(job), rank_(rank) {}

  void add(const Timeline& timeline, std::span<const std::int64_t> shifts) {
    rank_.is_cut = rank_.is_cut || timeline.facts.has(core::Fact::end_missing);
    rank_.lacks_events = rank_.lacks_events || timeline.lacks_events();
    std::multimap<std::pair<Index, std::uint64_t>, const core::Collective*> by_launch;
    for (const auto& [window, record] : timeline.collectives) {
      if (record.correlation == core::Correlation::none) {
        note_entry(record);
      } else {
        by_launch.emplace(std::pair(window, raw(record.correlation)), &record);
      }
    }
    const std::vector<bool> is_communication = communication_configs(timeline);
    const std::vector<bool> is_on_path = std::ranges::count(is_communication, true) != 0
                                             ? operations_on_path(timeline)
                                             : std::vector<bool>();
    const critical_path::Selection chosen = passes_in(timeline);
    for (Index window = 0; window < timeline.windows.size(); ++window) {
      const std::int64_t shift = shifts[window];
      include(timeline.spans[timeline.windows[window].span], shift);
      for (Index index = timeline.windows[window].operation;
           index < timeline.after(window).operation; ++index) {
        const analysis::DeviceOperation& operation = timeline.operations[index];
        if (timeline.kind_of(operation) != ActivityKind::kernel) continue;
        const Interval time{operation.start + shift, operation.end + shift};
        const bool is_chosen =
            job_.scope.empty() || (!chosen.passes.empty() && chosen.holds(operation.span));
        if (operation.kept()) {
          devices_[timeline.devices[timeline.device_of(operation)].index].add(
              time, is_communication[operation.config], is_chosen);
        }
        if (!is_communication[operation.config]) continue;
        rank_.kernels.push_back(
            {time, operation.kept(), is_on_path[index], false,
             static_cast<Index>(timeline.devices[timeline.device_of(operation)].index)});
        rank_.kernels.back().is_chosen = is_chosen;
        const auto [first, last] = by_launch.equal_range({window, operation.correlation});
        for (auto entry = first; entry != last; ++entry) add_call(*entry->second, false);
        if (first == last) add_calls_of_config(timeline, timeline.configs[operation.config]);
      }
    }
    note_open_scope(timeline);
  }

  void finish() {
    RankCommunication& figures = rank_.figures;
    for (auto& [index, device] : devices_) {
      const std::int64_t compute = device.compute.length();
      const std::int64_t communication = device.communication.length();
      const std::int64_t exposed = device.either.length() - device.any_compute.length();
      figures.compute_ns = analysis::saturating_add(figures.compute_ns, compute);
      figures.communication_ns = analysis::saturating_add(figures.communication_ns, communication);
      figures.exposed_ns = analysis::saturating_add(figures.exposed_ns, exposed);
    }
    figures.overlap_ns = figures.communication_ns - figures.exposed_ns;
    bool is_first = true;
    for (const CommunicationKernel& kernel : rank_.kernels) {
      if (!kernel.is_timed) continue;
      if (std::exchange(is_first, false)) rank_.steady = {kernel.end, kernel.end};
      rank_.steady.end = std::max(rank_.steady.end, kernel.end);
    }
    for (auto& [key, channel] : rank_.channels) {
      for (const CollectiveCall& call : channel.calls) {
        if (rank_.kernels[call.kernel].is_timed) channel.unfinished.erase(call.sequence);
      }
      channel.calls.shrink_to_fit();
    }
    rank_.kernels.shrink_to_fit();
  }

 private:
  critical_path::Selection passes_in(const Timeline& timeline) {
    if (job_.scope.empty()) return {};
    const std::vector<bool> named = critical_path::spans_named(timeline, job_.scope);
    std::vector<Index> spans;
    for (Index span = 0; span < named.size(); ++span) {
      if (named[span] && timeline.spans[span].kept() && !timeline.spans[span].graph_only)
        spans.push_back(span);
    }
    job_.passes += spans.size();
    return critical_path::select_spans(timeline, spans);
  }

  static std::vector<bool> operations_on_path(const Timeline& timeline) {
    std::vector<bool> is_on_path(timeline.operations.size());
    const critical_path::Graph graph = critical_path::build_graph(timeline);
    for (const auto& step : critical_path::critical_path(graph, critical_path::select(graph, {}))) {
      if (step.cause == Cause::kernel && step.operation != no_index)
        is_on_path[step.operation] = true;
    }
    return is_on_path;
  }

  void include(Interval window, std::int64_t shift) {
    if (!std::exchange(has_extent_, true))
      rank_.extent = {window.start + shift, window.end + shift};
    rank_.extent = {std::min(rank_.extent.start, window.start + shift),
                    std::max(rank_.extent.end, window.end + shift)};
  }

  void note_open_scope(const Timeline& timeline) {
    const analysis::Span* latest = nullptr;
    for (const analysis::Span& span : timeline.spans) {
      if (span.cut && span.path != analysis::root_path &&
          (latest == nullptr || span.start >= latest->start))
        latest = &span;
    }
    rank_.open_scope = latest != nullptr ? timeline.path_names(latest->path) : ScopePath();
  }

  Index signature_of(const core::Collective& record) {
    const auto [entry, added] = job_.signature_indices.try_emplace(
        {record.kind, record.bytes, record.ranks}, job_.signatures.size());
    if (added) job_.signatures.push_back({record.kind, record.bytes, record.ranks});
    return entry->second;
  }

  static ChannelKey key_of(const core::Collective& record) {
    return record.is_transfer() ? ChannelKey{record.communicator, record.kind, record.peer}
                                : ChannelKey{record.communicator};
  }

  void note_entry(const core::Collective& record) {
    if (!record.sequence) return;
    Channel& channel = rank_.channels[key_of(record)];
    channel.last_entered = std::max(channel.last_entered, record.sequence);
    channel.unfinished[*record.sequence] = signature_of(record);
    rank_.communicators[record.communicator] = {record.rank, record.rank_order, record.ranks};
  }

  /// To the latest kernel.
  void add_call(const core::Collective& record, bool is_in_graph, const std::string& kernel = {}) {
    ChannelKey key = key_of(record);
    key.kernel = kernel;
    if (is_in_graph) key.graph_node = record.sequence.value_or(0);
    Channel& channel = rank_.channels[key];
    channel.is_numbered = channel.is_numbered && record.sequence && !is_in_graph;
    channel.calls.push_back({record.sequence.value_or(0),
                             static_cast<Index>(rank_.kernels.size() - 1), signature_of(record)});
    rank_.kernels.back().weight += static_cast<double>(record.bytes.value_or(0)) + 1;
    rank_.communicators[record.communicator] = {record.rank, record.rank_order, record.ranks};
  }

  void add_calls_of_config(const Timeline& timeline, const analysis::LaunchConfig& config) {
    if (config.collectives != no_index) {
      core::for_each<core::Collective>(
          timeline.names[config.collectives],
          [&](const core::Collective& record) { add_call(record, true); });
    }
    if (rank_.kernels.back().weight != 0) return;
    const std::string& name = timeline.names[config.name];
    add_call({.kind = kind_in_name(name)}, false, name);
  }

  Job& job_;
  RankTrace& rank_;
  bool has_extent_ = false;
  std::map<std::uint64_t, DeviceCoverage> devices_;
};

}  // namespace

void for_each_timeline(
    const core::Captures& windows,
    const std::function<void(const Timeline&, std::span<const std::int64_t>)>& visit) {
  const auto with_shifts = [&](const Timeline& timeline) {
    std::vector<std::int64_t> shifts;
    shifts.reserve(timeline.windows.size());
    for (const analysis::WindowStarts& window : timeline.windows)
      shifts.push_back(window.monotonic_ns - timeline.spans[window.span].start);
    visit(timeline, shifts);
  };
  if (core::size_of(windows) <= analysis::whole_run_bytes())
    return with_shifts(analysis::build_timeline(windows));
  analysis::read_in_parts({windows}, [&](analysis::Part& part) {
    with_shifts(part.timeline());
    return analysis::PartAction::drop;
  });
}

std::vector<bool> communication_configs(const Timeline& timeline) {
  std::vector<bool> found;
  found.reserve(timeline.configs.size());
  for (const analysis::LaunchConfig& config : timeline.configs)
    found.push_back(config.def.kind == ActivityKind::kernel &&
                    core::is_communication_kernel(timeline.names[config.mangled_name]));
  return found;
}

void add_rank(Job& job, const analysis::ProcessIdentity& process, const core::Captures& windows) {
  RankTrace& rank = job.ranks.emplace_back();
  rank.process = process;
  rank.windows = windows;
  rank.wall_offset_ns = analysis::wall_offset_of(*windows.front());
  rank.figures = {process.rank, process.host, process.process};
  RankReader reader(job, rank);
  for_each_timeline(windows,
                    [&](const Timeline& timeline, auto shifts) { reader.add(timeline, shifts); });
  reader.finish();
}

}  // namespace gpuprof::collectives
