#include "export/html/page_job.hpp"

#include "analysis/advice/advice.hpp"
#include "export/html/page_stacks.hpp"
#include "report/views/job_tables.hpp"
#include "report/views/notes.hpp"

namespace gpuprof::exporting {
namespace {

void write_collective(JsonWriter& json, const CollectiveStats& row) {
  json.begin_object()
      .member("name", row.name)
      .member("ranks", row.ranks)
      .member("bytes", row.bytes)
      .member("calls", row.calls)
      .member("total", row.total_ns)
      .member("wait", row.wait_ns)
      .member("transfer", row.transfer_ns)
      .member("algorithmRate", row.algorithm_bytes_per_second)
      .member("busRate", row.bus_bytes_per_second)
      .end();
}

}  // namespace

PageJob::PageJob(const ExportModel& model, const core::Captures& windows)
    : model_(model), job_(model.job) {
  if (!job_) return;
  std::map<analysis::ProcessIdentity, std::size_t> positions;
  for (const auto& [identity, own] : analysis::by_process(windows))
    positions.emplace(identity, positions.size());
  for (const Process& process : model.processes) ranks_.push_back(positions.at(process.identity));
}

std::vector<CollectiveWait> PageJob::waits_of(std::size_t process) const {
  if (!job_) return {};
  // Undoing the alignment of the clocks rounds a kernel's start.
  constexpr std::int64_t rounding_ns = 50;
  using Wait = collectives::JobAnalysis::Wait;
  std::multimap<std::int64_t, const Wait*> unplaced;
  for (const Wait& wait : job_->waits[ranks_[process]]) unplaced.emplace(wait.kernel.start, &wait);

  const Process& own = model_.processes[process];
  const Timeline& timeline = own.timeline;
  const std::vector<bool> is_communication = collectives::communication_configs(timeline);
  std::vector<CollectiveWait> found;
  for (std::size_t window = 0; window < own.windows.size(); ++window) {
    const std::int64_t shift = own.windows[window].monotonic_ns - own.windows[window].start;
    const Index stop = timeline.after(window).operation;
    for (Index index = timeline.windows[window].operation; index < stop; ++index) {
      const analysis::DeviceOperation& kernel = timeline.operations[index];
      if (!kernel.kept() || !is_communication[kernel.config]) continue;
      const auto last = unplaced.upper_bound(kernel.start + shift + rounding_ns);
      const auto entry = std::find_if(
          unplaced.lower_bound(kernel.start + shift - rounding_ns), last,
          [&](const auto& one) { return one.second->kernel.length() == kernel.length(); });
      if (entry == last) continue;
      found.push_back({{kernel.start, kernel.start + entry->second->wait_ns},
                       index,
                       collectives::label_of(job_->ranks[entry->second->awaited])});
      unplaced.erase(entry);
    }
  }
  return found;
}

std::vector<Finding> PageJob::findings_of(std::size_t process) const {
  const Process& own = model_.processes[process];
  std::vector<Finding> findings = own.explanation.value().findings;
  if (job_ && ranks_[process] == job_->deciding_rank &&
      critical_path::Choice::of(model_.options).is_whole())
    advice::add_findings_of_job(*job_, own.timeline, findings);
  return findings;
}

void PageJob::write_rank(JsonWriter& json, std::size_t process) const {
  // A process that its launcher gave no rank has the one from its communicators.
  Process named{model_.processes[process].identity};
  if (job_) named.identity.rank = job_->ranks[ranks_[process]].rank;
  const std::string title = printable(named.title());
  json.member("label",
              named.identity.rank ? "rank " + std::to_string(*named.identity.rank) : title);
  json.member("title", title).key("communication");
  if (!job_) return void(json.null());
  const RankCommunication& rank = job_->ranks[ranks_[process]];
  json.begin_object()
      .member("compute", rank.compute_ns)
      .member("total", rank.communication_ns)
      .member("overlap", rank.overlap_ns)
      .member("exposed", rank.exposed_ns)
      .member("wait", rank.wait_ns)
      .member("waitedFor", job_->has_matches ? std::optional(rank.waited_for_ns) : std::nullopt)
      .member("onPath", job_->has_matches ? std::optional(rank.critical_ns) : std::nullopt)
      .end();
}

void PageJob::write(JsonWriter& json) const {
  json.key("job");
  if (!job_) return void(json.null());
  const auto process_of_rank = [&](std::size_t rank) -> std::int64_t {
    const auto found = std::ranges::find(ranks_, rank);
    return found != ranks_.end() ? found - ranks_.begin() : -1;
  };
  const std::optional<Straggler>& straggler = job_->straggler;
  json.begin_object()
      .member("verdict", printable(report::straggler_line(*job_)))
      .member("straggler", straggler ? process_of_rank(straggler->position) : -1)
      .member("deciding", process_of_rank(job_->deciding_rank))
      .member("site", straggler ? straggler->call_site : std::nullopt, write_frame)
      .member("communicatingTime", job_->communicating_ns)
      .array("collectives", job_->rows, 0, write_collective)
      .array("notes", job_->diagnostics, 0,
             [](JsonWriter& list, const Diagnostic& one) {
               list.value(printable(report::describe(one)));
             })
      .end();
}

}  // namespace gpuprof::exporting
