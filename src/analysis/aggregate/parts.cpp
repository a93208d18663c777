#include "analysis/aggregate/parts.hpp"

#include <algorithm>

#include "analysis/aggregate/streaming_aggregator.hpp"
#include "analysis/timeline/memory_budget.hpp"
#include "base/progress_line.hpp"
#include "core/capture/split.hpp"

namespace gpuprof::analysis {

Timeline& Part::timeline() {
  if (timeline_) return *timeline_;
  timeline_ = build_part(records_, *losses_, attribution_, start_ns_);
  const std::int64_t cut_ns = timeline_->windows.front().stop_ns.value_or(time_limit);
  for (Span& span : timeline_->spans) {
    span.resumed = span.carried && !is_first;
    span.continues = span.cut && horizon_ns && span.end >= cut_ns;
  }
  return *timeline_;
}

class PartReader {
 public:
  PartReader(const PartSource& source, const std::function<PartAction(Part&)>& visit)
      : source_(source), visit_(visit), meter_(source.stage, core::size_of(source.windows)) {}

  PartsRead read() && {
    for (; window_ < source_.windows.size() && !stopped_; ++window_) read_window();
    if (!stopped_) read_.end_ns = end_ns_;
    read_.diagnostics = losses_.diagnostics();
    return std::move(read_);
  }

 private:
  void read_window() {
    if (!source_.starts_ns.empty()) end_ns_ = source_.starts_ns[window_];
    shift_ns_.reset();
    starts_ns_ = {end_ns_, end_ns_};
    core::WindowCutter cutter(part_bytes_, core::WindowCutter::Policy::at_watermarks);
    begin_stretch(cutter.held());
    const core::WindowCutter::Take take = [&](core::WindowCutter::Part cut) {
      if (stopped_) return;
      constexpr std::int64_t write_delay_ns = 1'000'000'000;
      if (cut.is_early) losses_.add_first(cut_without_watermark());
      if (offer(std::move(cut.records), cut.horizon_ns,
                saturating_add(cutter.written_ns(), write_delay_ns))) {
        kept_until_ = cut.end;
      } else {
        end_stretch();
        kept_from_ = cut.end;
        if (cut.precedes_held) begin_stretch(cutter.held());
      }
    };
    source_.windows[window_]->for_each_block_while([&](ThreadId thread, std::string_view records) {
      meter_.advance(records.size());
      stretch_.append(thread, records);
      cutter.append(thread, records, take);
      return !stopped_;
    });
    if (!stopped_ && cutter.held().size() > long_run_bytes()) cutter.cut_rest(take);
    if (stopped_) return;
    if (!offer(cutter.held().copy(), std::nullopt, time_limit)) return end_stretch();
    kept_until_.reset();
    add_stretch(std::move(stretch_));
  }

  /// True if the part is kept. `latest_ns` is in CLOCK_MONOTONIC.
  bool offer(core::Capture records, std::optional<std::int64_t> horizon_ns,
             std::int64_t latest_ns) {
    Part part;
    part.window = window_;
    part.is_first = !shift_ns_;
    part.horizon_ns = horizon_ns;
    part.bytes = records.size();
    part.records_ = std::move(records);
    part.records_.shift_ns = shift_ns_;
    part.losses_ = &losses_;
    part.attribution_ = source_.attribution;
    part.start_ns_ = end_ns_;
    if (part.is_first) {
      const Timeline& timeline = part.timeline();
      shift_ns_ = timeline.spans.front().start - timeline.windows.front().monotonic_ns;
    }
    if (!horizon_ns) end_ns_ = part.timeline().duration_ns;
    // A call is recorded when it returns, so one that was under way at a cut is in the next part.
    part.reach = {starts_ns_[0], horizon_ns
                                     ? saturating_add(std::max(latest_ns, *horizon_ns), *shift_ns_)
                                     : time_limit};
    part.launched = {starts_ns_[1],
                     std::clamp(horizon_ns ? saturating_add(*horizon_ns, *shift_ns_) : end_ns_,
                                starts_ns_[1], std::max(starts_ns_[1], time_limit))};
    if (horizon_ns) starts_ns_ = {starts_ns_[1], saturating_add(*horizon_ns, *shift_ns_)};
    const PartAction action = visit_(part);
    stopped_ = action == PartAction::stop;
    return action == PartAction::keep;
  }

  void begin_stretch(const core::Capture& held) {
    stretch_ = core::Capture(core::WindowCutter::part_memory_bytes);
    stretch_.append_all(held);
    kept_from_.reset();
  }

  void end_stretch() {
    if (!kept_until_) return;
    core::Capture kept(~std::size_t{0});
    core::split(stretch_, *std::exchange(kept_until_, std::nullopt), core::into(kept),
                [](ThreadId, std::string_view) {});
    add_stretch(std::move(kept));
  }

  void add_stretch(core::Capture kept) {
    if (kept_from_) {
      core::Capture later(~std::size_t{0});
      core::split(
          kept, *kept_from_, [](ThreadId, std::string_view) {}, core::into(later));
      kept = std::move(later);
    }
    kept.shift_ns = shift_ns_;
    kept.park_file();
    read_.stretches.push_back(std::make_shared<core::Capture>(std::move(kept)));
    read_.windows.push_back(window_);
  }

  const PartSource& source_;
  const std::function<PartAction(Part&)>& visit_;
  const std::size_t part_bytes_ =
      std::min<std::uint64_t>(long_run_bytes() / 16, std::size_t{2} << 20);
  ProgressMeter meter_;
  PartsRead read_;
  Losses losses_;
  bool stopped_ = false;
  std::size_t window_ = 0;
  std::int64_t end_ns_ = 0;  // of the window before
  std::optional<std::int64_t> shift_ns_;
  std::array<std::int64_t, 2> starts_ns_{};  // of the part before, and of this one
  core::Capture stretch_{0};                 // every record from the first kept part on
  std::optional<core::Stamp> kept_from_;     // empty for the start of `stretch_`
  std::optional<core::Stamp> kept_until_;
};

PartsRead read_in_parts(const PartSource& source, const std::function<PartAction(Part&)>& visit) {
  return PartReader(source, visit).read();
}

Losses recorded_losses(const core::Captures& windows) {
  Losses losses;
  for (const auto& window : windows) {
    window->for_each_block([&](ThreadId thread, std::string_view records) {
      if (thread != ThreadId::none) return;
      core::for_each<core::Loss, core::DiagnosticRecord>(
          records, [&](const auto& record) { losses.add(record); });
    });
  }
  return losses;
}

}  // namespace gpuprof::analysis
