#include "analysis/critical_path/excerpts.hpp"

#include "analysis/aggregate/streaming_aggregator.hpp"
#include "analysis/formatting/formatting.hpp"
#include "analysis/timeline/memory_budget.hpp"

namespace gpuprof::critical_path {
namespace {

using analysis::Part;
using analysis::PartAction;
using formatting::time_text;

/// Keeps the chosen parts for which `keeps(bytes)` holds.
struct KeptParts {
  analysis::PartsRead read;
  std::size_t pass = 0;

  struct Seen {
    Interval time;
    std::uint64_t bytes;
    bool is_kept;
  };
  std::vector<Seen> chosen;

  KeptParts(const analysis::PartSource& source, const Choice& choice,
            const std::function<bool(std::uint64_t)>& keeps) {
    PartFilter filter(choice);
    read = analysis::read_in_parts(source, [&](Part& part) {
      if (filter.is_past(part)) return PartAction::stop;
      const bool is_chosen = choice.is_whole() || filter.select(part);
      const bool is_kept = is_chosen && keeps(part.bytes);
      if (is_chosen) chosen.push_back({part.launched, part.bytes, is_kept});
      return is_kept ? PartAction::keep : PartAction::drop;
    });
    filter.check(read);
    pass = filter.pass_in_part();
  }

  Excerpt excerpt(const analysis::PartSource& source) && {
    Excerpt made{std::move(read.stretches), std::move(read.windows)};
    if (!made.stretches.empty()) {
      analysis::Losses elsewhere = analysis::recorded_losses(source.windows);
      elsewhere.subtract(analysis::recorded_losses(made.stretches));
      auto last = std::make_shared<core::Capture>(made.stretches.back()->copy());
      last->shift_ns = made.stretches.back()->shift_ns;
      elsewhere.write(*last);
      made.stretches.back() = std::move(last);
    }
    made.timeline = analysis::build_timeline(made.stretches, source.attribution);
    if (pass != 0) made.timeline.pass_in_excerpt = made.stretches.size() == 1 ? pass : 0;
    return made;
  }
};

/// Empty if they do not fit. `chosen_bytes` is then their size.
std::optional<Excerpt> try_excerpt(const analysis::PartSource& source, const Choice& choice,
                                   std::uint64_t max_bytes, std::uint64_t& chosen_bytes) {
  chosen_bytes = 0;
  KeptParts kept(source, choice,
                 [&](std::uint64_t bytes) { return (chosen_bytes += bytes) <= max_bytes; });
  if (chosen_bytes > max_bytes) return std::nullopt;
  Excerpt made = std::move(kept).excerpt(source);
  Timeline& timeline = made.timeline;
  if (timeline.windows.empty()) return made;
  timeline.diagnostics.push_back(
      {"excerpt", Severity::info, "core",
       "The run is long, so only records from " + time_text(timeline.spans.front().start) + " to " +
           time_text(timeline.duration_ns) +
           " were read. Scopes that are open at those times are cut there, and memory that was "
           "allocated earlier is not counted.",
       "None is needed."});
  return made;
}

/// A sample goes by records, so it passes over stalls and a slow start-up, which make few. This
/// says so if they matter.
std::string stalls_left_out(std::vector<KeptParts::Seen> parts) {
  if (parts.empty()) return {};
  const auto pace = [](const KeptParts::Seen& part) {
    return static_cast<double>(part.time.length()) / static_cast<double>(part.bytes);
  };
  std::ranges::sort(parts, {}, pace);
  const double usual_pace = pace(parts[(parts.size() - 1) / 2]);
  std::int64_t all_ns = 0;
  std::int64_t stalled_ns = 0;
  std::pair<std::int64_t, Interval> longest;
  for (const KeptParts::Seen& part : parts) {
    all_ns = analysis::saturating_add(all_ns, part.time.length());
    if (part.is_kept || pace(part) <= 2 * usual_pace) continue;
    const std::int64_t excess_ns =
        part.time.length() -
        static_cast<std::int64_t>(usual_pace * static_cast<double>(part.bytes));
    stalled_ns = analysis::saturating_add(stalled_ns, excess_ns);
    if (excess_ns > longest.first) longest = {excess_ns, part.time};
  }
  if (stalled_ns <= all_ns / 50) return {};
  return " It misses stalls of about " + time_text(stalled_ns) + ", or " +
         formatting::percent_text(stalled_ns, all_ns) + " of the time; the longest lies between " +
         time_text(longest.second.start) + " and " + time_text(longest.second.end) + ".";
}

Excerpt sample_of_chosen(const analysis::PartSource& source, const Choice& choice,
                         std::uint64_t max_bytes, std::uint64_t chosen_bytes) {
  const double share = static_cast<double>(max_bytes) / static_cast<double>(chosen_bytes);
  double credit_bytes = 0;
  std::uint64_t seen_bytes = 0;
  bool has_any = false;
  KeptParts kept(source, choice, [&](std::uint64_t bytes) {
    const auto size = static_cast<double>(bytes);
    credit_bytes += share * size;
    seen_bytes += bytes;
    // A pass is numbered within its first part, and some part must be kept.
    const bool is_due = !has_any && (choice.pass != 0 || 2 * seen_bytes >= chosen_bytes);
    if (credit_bytes < size / 2 && !is_due) return false;
    credit_bytes -= size;
    return has_any = true;
  });
  const std::string stalls = stalls_left_out(kept.chosen);
  Excerpt made = std::move(kept).excerpt(source);
  Timeline& timeline = made.timeline;
  timeline.diagnostics.push_back(
      {"sampled", Severity::info, "core",
       "The run is too long to analyse whole, so this is a sample: " +
           formatting::counted(made.stretches.size(), "stretch", "stretches") + " of " +
           time_text(timeline.duration_ns - timeline.unread_ns) +
           " in all, spread evenly over it, with " +
           formatting::percent_text(static_cast<std::int64_t>(core::size_of(made.stretches)),
                                    static_cast<std::int64_t>(chosen_bytes)) +
           " of its records. Times and counts are those of the sample." + stalls,
       "The steps view reads the whole run, and --start and --end choose one stretch. "
       "GPUPROF_ANALYSIS_BYTES raises the limit."});
  return made;
}

}  // namespace

std::optional<Excerpt> excerpt_of(const analysis::PartSource& source, const Choice& choice,
                                  std::uint64_t max_bytes) {
  std::uint64_t chosen_bytes = 0;
  return try_excerpt(source, choice, max_bytes, chosen_bytes);
}

Excerpt excerpt_or_sample_of(const analysis::PartSource& source, const Choice& choice) {
  std::uint64_t chosen_bytes = core::size_of(source.windows);
  if (!choice.is_whole()) {
    if (auto whole = try_excerpt(source, choice, analysis::whole_run_bytes(), chosen_bytes))
      return std::move(*whole);
  }
  return sample_of_chosen(source, choice,
                          std::min(analysis::long_run_bytes(), analysis::whole_run_bytes() / 2),
                          chosen_bytes);
}

Excerpt sample_of(const analysis::PartSource& source, std::uint64_t max_bytes) {
  return sample_of_chosen(source, {}, max_bytes, core::size_of(source.windows));
}

std::shared_ptr<const core::Capture> chosen_totals(const analysis::PartSource& source,
                                                   const Choice& choice) {
  const analysis::StreamingAggregator::Limits& limits = analysis::StreamingAggregator::for_files;
  analysis::Aggregate sum;
  sum.totals.max_scopes = limits.max_scopes;
  analysis::CarryOver carry_over;
  Interval reach{analysis::time_limit, 0};
  const analysis::PartsRead read = for_each_chosen_part(source, choice, [&](ChosenPart& chosen) {
    const Timeline& timeline = chosen.timeline;
    sum.add_part(timeline, carry_over, chosen.horizon_ns, limits.max_values);
    if (!chosen.horizon_ns) carry_over = {};
    reach = {std::min(reach.start, chosen.shown.start), std::max(reach.end, chosen.shown.end)};
    return true;
  });
  sum.totals.window.duration_ns = std::max<std::int64_t>(reach.length(), 0);
  sum.losses = analysis::recorded_losses(source.windows);
  for (const Diagnostic& diagnostic : read.diagnostics) sum.losses.add_first(diagnostic);
  return sum.to_capture();
}

}  // namespace gpuprof::critical_path
