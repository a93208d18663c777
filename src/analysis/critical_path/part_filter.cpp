#include "analysis/critical_path/part_filter.hpp"

#include "analysis/critical_path/filter.hpp"

namespace gpuprof::critical_path {

OpenScopeKey open_scope_key(const Timeline& timeline, const analysis::Span& span) {
  return {timeline.threads[span.thread].id, timeline.paths[span.path].depth, span.range,
          timeline.full_name_of(span)};
}

bool PartFilter::is_past(const analysis::Part& part) const {
  return choice_.pass != 0 ? passes_ >= choice_.pass && !open_pass_
                           : part.reach.start >= choice_.time.end;
}

std::vector<Index> PartFilter::chosen_pass(const Timeline& timeline, std::vector<Index> named) {
  const auto is_resumed = [&](Index span) { return timeline.spans[span].resumed; };
  const auto resumed = static_cast<std::size_t>(std::ranges::count_if(named, is_resumed));
  const std::size_t before = std::exchange(passes_, passes_ + named.size() - resumed);
  auto found = named.end();
  if (const auto key = std::exchange(open_pass_, std::nullopt)) {
    found = std::ranges::find_if(named, [&](Index span) {
      return timeline.earlier_ns.contains(span) &&
             open_scope_key(timeline, timeline.spans[span]) == key;
    });
  } else if (before < choice_.pass && choice_.pass <= passes_) {
    std::ranges::stable_sort(named, {}, [&](Index span) {
      return std::pair(!is_resumed(span), timeline.spans[span].start);
    });
    pass_in_part_ = resumed + choice_.pass - before;
    found = named.begin() + static_cast<std::ptrdiff_t>(pass_in_part_ - 1);
  }
  if (found == named.end()) return {};
  if (timeline.spans[*found].continues)
    open_pass_ = open_scope_key(timeline, timeline.spans[*found]);
  return {*found};
}

std::optional<Selection> PartFilter::select(analysis::Part& part) {
  if (choice_.pass == 0 && !(overlaps(part.reach, choice_.time) &&
                             overlaps(part.timeline().spans.front(), choice_.time)))
    return std::nullopt;
  if (choice_.scope.empty()) return Selection{};
  const Timeline& timeline = part.timeline();
  const std::vector<bool> is_named = spans_named(timeline, choice_.scope);
  std::vector<Index> named;
  for (Index index = 0; index < is_named.size(); ++index) {
    if (is_named[index] && timeline.spans[index].kept() && !timeline.spans[index].graph_only)
      named.push_back(index);
  }
  if (choice_.pass != 0) {
    named = chosen_pass(timeline, std::move(named));
  } else {
    passes_ += named.size();
  }
  return named.empty() ? std::nullopt : std::optional(select_spans(timeline, named));
}

void PartFilter::check(const analysis::PartsRead& read) const try {
  if (read.end_ns) wanted_time(choice_.time.start, std::nullopt, *read.end_ns);
  if (choice_.scope.empty()) return;
  if (passes_ == 0 && choice_.has_time())
    throw Error("no pass through \"" + choice_.scope + "\" lies in the time that was chosen");
  require_pass(choice_.scope, choice_.pass, passes_);
} catch (const Error& error) {
  throw NotThere(error.what());
}

namespace {

/// Follows the scope calls that were open at the end of the last part that was passed on.
class ScopeStitcher {
 public:
  bool has_open() const { return !open_.empty(); }

  /// Finds those calls in the next part, and returns their spans.
  std::vector<Index> match(ChosenPart& chosen) {
    const Timeline& timeline = chosen.timeline;
    chosen.span_ids.assign(timeline.spans.size(), ChosenPart::no_id);
    std::vector<Index> matched;
    for (const auto& [span, earlier_ns] : timeline.earlier_ns) {
      const OpenScopeKey key = open_scope_key(timeline, timeline.spans[span]);
      const auto open = open_.lower_bound(key);
      if (open == open_.end() || open->first != key) continue;
      chosen.span_ids[span] = open->second;
      matched.push_back(span);
      open_.erase(open);
    }
    open_.clear();
    return matched;
  }

  /// Gives the other spans ids, and notes those that stay open.
  void finish(ChosenPart& chosen) {
    Timeline& timeline = chosen.timeline;
    const auto earlier_starts_ns = std::exchange(starts_ns_, {});
    for (Index index = 0; index < timeline.spans.size(); ++index) {
      analysis::Span& span = timeline.spans[index];
      std::uint64_t& id = chosen.span_ids[index];
      std::int64_t start_ns = span.start;
      if (id != ChosenPart::no_id) {
        start_ns = chosen.first_starts_ns[index] = earlier_starts_ns.at(id);
      } else if (span.resumed && !timeline.earlier_ns.contains(index)) {
        continue;
      } else {
        id = next_id_++;
        // Nothing of it was chosen so far, so here it counts from its own start.
        if (span.resumed) {
          start_ns = span.start =
              std::max<std::int64_t>(span.start - timeline.earlier_ns.at(index), 0);
          span.resumed = span.carried = false;
        }
      }
      if (!span.continues) continue;
      open_.emplace(open_scope_key(timeline, span), id);
      starts_ns_[id] = start_ns;
    }
  }

 private:
  std::multimap<OpenScopeKey, std::uint64_t> open_;  // ids
  std::map<std::uint64_t, std::int64_t> starts_ns_;
  std::uint64_t next_id_ = 0;
};

}  // namespace

analysis::PartsRead for_each_chosen_part(const analysis::PartSource& source, const Choice& choice,
                                         const std::function<bool(ChosenPart&)>& visit) {
  PartFilter filter(choice);
  ScopeStitcher stitcher;
  bool owes_last_part = false;
  bool goes_on = true;
  analysis::PartsRead read = analysis::read_in_parts(source, [&](analysis::Part& part) {
    const bool is_past = filter.is_past(part);
    const std::optional<Selection> selection = is_past ? std::nullopt : filter.select(part);
    const bool is_last_part_owed = owes_last_part && (is_past || !part.horizon_ns);
    if (!selection && !stitcher.has_open() && !is_last_part_owed)
      return is_past ? analysis::PartAction::stop : analysis::PartAction::drop;

    ChosenPart chosen{part, part.timeline(), part.timeline().spans.front()};
    const std::vector<Index> resumed = stitcher.match(chosen);
    if (!choice.is_whole()) {
      constexpr Interval never{-analysis::time_limit, -analysis::time_limit};
      Filtered kept = filter_timeline(chosen.timeline, selection.value_or(Selection{}),
                                      selection ? choice.time : never, resumed);
      kept.spans.compact(chosen.span_ids);
      chosen.shown =
          kept.shown.start <= kept.shown.end ? kept.shown : Interval{analysis::time_limit, 0};
    }
    stitcher.finish(chosen);
    if (!is_past || stitcher.has_open()) chosen.horizon_ns = part.horizon_ns;
    owes_last_part = chosen.horizon_ns.has_value();
    goes_on = visit(chosen);
    return goes_on && (!is_past || owes_last_part) ? analysis::PartAction::drop
                                                   : analysis::PartAction::stop;
  });
  if (goes_on) filter.check(read);
  return read;
}

}  // namespace gpuprof::critical_path
