#include "analysis/timeline/losses.hpp"

#include <algorithm>

#include "analysis/formatting/formatting.hpp"

namespace gpuprof::analysis {
namespace {

using core::LossCause;
using formatting::counted;

constexpr const char* bigger_buffer = "Raise Options::buffer_bytes, or record fewer scopes.";

Diagnostic warning(const char* code, std::string message, const char* fix) {
  return {code, Severity::warning, "core", std::move(message), fix};
}

Diagnostic explain(LossCause cause, std::uint64_t count) {
  const std::string dropped = counted(count, "record was", "records were") + " dropped";
  switch (cause) {
    case LossCause::buffer_full:
      return warning("buffer_full", dropped + " because the buffer was full.", bigger_buffer);
    case LossCause::too_deep:
      return warning("too_deep", dropped + " because scopes were nested more than 1024 deep.",
                     "Put the scope around the recursion, not inside it.");
    case LossCause::vendor:
      return warning("vendor_dropped", dropped + " by the vendor's tracing library.",
                     "Use a shorter window, or leave more device memory free.");
    case LossCause::backlog:
      return warning("backlog", dropped + " because too many commands were unfinished at once.",
                     "Wait for the device now and then.");
    case LossCause::no_backend:
      return warning("no_backend",
                     dropped + " by gpuprof::track, since the OpenCL backend was off.",
                     "Run `gpuprof doctor`, and include \"opencl\" in Options::backends.");
    case LossCause::extension:
      return warning("extension_commands",
                     counted(count, "command was", "commands were") +
                         " enqueued through an extension's function, which gpuprof cannot time.",
                     "Pass their events to gpuprof::track.");
    case LossCause::unmatched_end:
      return warning("scopes_misnested",
                     counted(count, "scope was", "scopes were") +
                         " ended on another thread or out of order, so some work may be under the "
                         "wrong scope.",
                     "Use gpuprof::Range for a region that outlives its block, as across a "
                     "coroutine's suspension.");
    case LossCause::links:
      return warning(
          "links_dropped",
          counted(count, "supporting record was", "supporting records were") +
              " dropped (joins, range ends, waits, allocations, counters or definitions), so some "
              "work may be under the wrong scope, or lack figures.",
          bigger_buffer);
    case LossCause::not_written:
      return warning("not_written", dropped + " because the file could take no more.",
                     "Write to a folder with more free space.");
    case LossCause::threads:
      return warning("too_many_threads",
                     dropped +
                         " because too many threads recorded at once. Each busy thread holds "
                         "32 KiB of the buffer.",
                     "Raise Options::buffer_bytes to 64 KiB or more for each such thread.");
    case LossCause::submit_rate:
      return warning("submits_too_fast",
                     dropped +
                         " because external spans were submitted faster than gpuprof could "
                         "take them.",
                     "Raise Options::buffer_bytes for a burst, or submit fewer and longer spans.");
    case LossCause::kernel_names:
      return warning("too_many_kernels",
                     "There is room for " + std::to_string(core::max_kernel_names) +
                         " kernel names, or 32 MiB of them. " +
                         counted(count, "launch has", "launches have") + " another, and the name " +
                         std::string(core::other_kernels) + " instead.",
                     "Keep counters, such as a request's number, out of kernel names.");
    case LossCause::stacks:
      return warning("stacks_dropped",
                     counted(count, "call has", "calls have") +
                         " no stack, because the window had room for no more distinct ones, or "
                         "another thread was forking.",
                     "Record a shorter window, or set Options::stacks to python or native alone.");
    default:
      return warning("dropped", dropped + " for a cause that this version does not know.",
                     "Read the file with a newer gpuprof.");
  }
}

}  // namespace

void Losses::add(const core::Loss& loss) {
  counts_[loss.cause] = saturating_add(counts_[loss.cause], loss.count);
}

void Losses::add(Diagnostic diagnostic) {
  if (seen_.emplace(diagnostic.code, diagnostic.backend, diagnostic.message).second) {
    diagnostics_.push_back(std::move(diagnostic));
  }
}

void Losses::add(const core::DiagnosticRecord& record) {
  add({std::string(record.code), std::min(record.severity, Severity::error),
       std::string(record.backend), std::string(record.message), std::string(record.fix)});
}

void Losses::subtract(const Losses& other) {
  for (const auto& [cause, count] : other.counts_) {
    if ((counts_[cause] -= std::min(count, counts_[cause])) == 0) counts_.erase(cause);
  }
}

bool Losses::has(std::string_view code) const {
  return std::ranges::count(diagnostics_, code, &Diagnostic::code) != 0;
}

void Losses::add_first(Diagnostic diagnostic) {
  if (!has(diagnostic.code)) add(std::move(diagnostic));
}

void Losses::add(const Losses& other) {
  for (const auto& [cause, count] : other.counts_) add(core::Loss{{}, cause, count});
  for (const Diagnostic& diagnostic : other.diagnostics_) add(diagnostic);
}

void Losses::write(core::Capture& capture) const {
  for (const auto& [cause, count] : counts_) capture.append_record(core::Loss{{}, cause, count});
  for (const Diagnostic& diagnostic : diagnostics_)
    capture.append_record(core::record_of(diagnostic));
}

void Losses::conclude(Timeline& timeline) {
  const core::WindowTotal& window = timeline.totals.window;
  Completeness& counts = timeline.completeness;
  counts = {window.kept, 0, window.invalid, window.untimed, window.pending};
  std::uint64_t cut = 0;
  for (const Totals::Scope& scope : timeline.totals.scopes)
    cut = saturating_add(cut, scope.figures.cut);
  cut -= std::min(cut, window.cut_at_start);
  if (timeline.totals.rounded()) {
    add({"percentiles_rounded", Severity::info, "core",
         "To keep the totals small, medians and percentiles were rounded, by at most 0.2%.",
         "None is needed: counts, sums, extremes and deviations are exact."});
  }

  if (const std::uint64_t calls = timeline.totals.calls_of_other_scopes()) {
    add_first(warning("too_many_scopes",
                      "Totals have room for " + std::to_string(Totals::usual_max_scopes) +
                          " scope paths. " +
                          counted(calls, "call of a later one is", "calls of later ones are") +
                          " added up under the name " + std::string(Totals::other_scopes) + ".",
                      "Keep counters, such as a request's number, out of scope names."));
  }
  if (const std::uint64_t launches = timeline.totals.launches_of_other_kernels())
    counts_[LossCause::kernel_names] = launches;

  for (const auto& [cause, count] : counts_) {
    if (cause == LossCause::still_in_call) {
      counts.pending = saturating_add(counts.pending, count);
      continue;
    }
    if (is_counted(cause)) counts.dropped = saturating_add(counts.dropped, count);
    timeline.has_dropped_details |= cause == LossCause::links;
    add(explain(cause, count));
  }
  if (counts.invalid != 0) {
    add(warning("invalid_times",
                counted(counts.invalid, "record has", "records have") +
                    " missing or impossible times, and no part in any statistic.",
                "Unless another diagnostic gives the cause, look for a failed command, a full "
                "device, or a damaged file."));
  }
  if (counts.pending != 0) {
    add(warning(
        "pending",
        counted(counts.pending, "operation or call was", "operations or calls were") +
            " unfinished when gpuprof gave up waiting.",
        "Wait for the work before profile_stop or the exit, or raise Options::stop_timeout."));
  }
  // A loss that is already reported explains such launches, and so does adding up early.
  if (window.launches_without_work != 0 && !has("folded_early") &&
      std::ranges::count(diagnostics_, Severity::info, &Diagnostic::severity) ==
          std::ssize(diagnostics_)) {
    add_first(warning(
        "device_records_missing",
        counted(window.launches_without_work, "kernel was", "kernels were") +
            " launched and waited for, but the profile has no device record of that.",
        "Check that the tracer recorded device activity and did not run out of buffers, and "
        "that its version supports this GPU and driver."));
  }
  // A recording of the whole process attaches inside cuInit, so no graph can predate it.
  const bool is_whole_process =
      timeline.origin() == Origin::command || timeline.origin() == Origin::environment;
  if (is_whole_process)
    std::erase_if(diagnostics_,
                  [](const auto& one) { return one.code == "graph_predates_attach"; });
  if (cut != 0 && !timeline.is_excerpt) {
    const bool ended_early =
        timeline.facts.has(core::Fact::end_missing) || has("interim") || has("stream_failed");
    add({"scopes_cut", Severity::info, "core",
         counted(cut, "scope was", "scopes were") + " still open at the end, and cut there.",
         ended_early ? "None in the program: the recording ended early, as another note says."
         : is_whole_process ? "End each scope and NVTX range before its thread or the recording "
                              "ends, to get its whole time."
                            : "End scopes before profile_stop to get their whole time."});
  }
  std::ranges::stable_sort(diagnostics_, std::greater{}, &Diagnostic::severity);
  timeline.diagnostics = std::move(diagnostics_);
}

}  // namespace gpuprof::analysis
