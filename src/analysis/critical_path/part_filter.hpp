// Applies a scope, a pass and a time range to a profile that is read in parts.
#pragma once

#include <gpuprof/error.hpp>

#include "analysis/aggregate/parts.hpp"
#include "analysis/critical_path/selection.hpp"

namespace gpuprof::critical_path {

struct Choice {
  std::string scope;
  std::size_t pass = 0;
  Interval time{0, analysis::time_limit};

  /// Throws Error if the options contradict themselves.
  static Choice of(const auto& options) {
    if (options.scope.empty()) select_passes({}, {.scope_call = options.scope_call});
    return {options.scope, options.scope_call,
            wanted_time(options.start_ns, options.end_ns, analysis::time_limit)};
  }

  bool has_time() const { return time.start != 0 || time.end != analysis::time_limit; }
  bool is_whole() const { return scope.empty() && !has_time(); }
  /// Whether it is likely to lie in a few parts.
  bool is_local() const { return pass != 0 || has_time(); }
};

/// The profile lacks the scope, the pass or the time that was chosen.
struct NotThere : Error {
  using Error::Error;
};

/// What tells a scope call apart from the others that are open at a cut.
using OpenScopeKey = std::tuple<std::uint64_t, Index, bool, std::string>;
OpenScopeKey open_scope_key(const Timeline& timeline, const analysis::Span& span);

/// Give it each part in turn.
class PartFilter {
 public:
  explicit PartFilter(Choice choice) : choice_(std::move(choice)) {}

  /// Whether neither this part nor a later one has anything that was chosen.
  bool is_past(const analysis::Part& part) const;

  /// The part's chosen passes. Empty if it has nothing that was chosen.
  std::optional<Selection> select(analysis::Part& part);

  /// The chosen pass's number among those of the part in which it begins.
  std::size_t pass_in_part() const { return pass_in_part_; }

  /// After the last part: throws NotThere if the choice is not.
  void check(const analysis::PartsRead& read) const;

 private:
  std::vector<Index> chosen_pass(const Timeline& timeline, std::vector<Index> named);

  Choice choice_;
  std::size_t passes_ = 0;
  std::size_t pass_in_part_ = 0;
  std::optional<OpenScopeKey> open_pass_;
};

/// A part with only what was chosen. A scope call that crosses cuts has a span in each of its
/// parts, and these share an id.
struct ChosenPart {
  static constexpr std::uint64_t no_id = ~std::uint64_t{0};  // it ended in an earlier part

  analysis::Part& part;
  Timeline& timeline;
  Interval shown;  // as in Filtered
  std::vector<std::uint64_t> span_ids;
  /// When each resumed span began.
  std::map<Index, std::int64_t> first_starts_ns;
  /// As for `tally`: empty if no other part of this window follows.
  std::optional<std::int64_t> horizon_ns;
};

/// Stops once `visit` returns false. Throws NotThere if the choice is not.
analysis::PartsRead for_each_chosen_part(const analysis::PartSource& source, const Choice& choice,
                                         const std::function<bool(ChosenPart&)>& visit);

}  // namespace gpuprof::critical_path
