#include "analysis/critical_path/step_scope.hpp"

#include <algorithm>
#include <map>

#include "analysis/aggregate/stats.hpp"
#include "base/pattern.hpp"
#include "core/device/frameworks.hpp"

namespace gpuprof::critical_path {
namespace {

bool sounds_like_step(std::string_view name) {
  return has_any(name, {"step", "Step", "iter", "Iter", "batch", "Batch", "frame", "Frame"});
}

/// "iteration 12" becomes "iteration *".
std::string with_numbers_as_stars(std::string_view name) {
  std::string pattern;
  for (const char letter : name) {
    const bool is_digit = letter >= '0' && letter <= '9';
    if (!is_digit || !pattern.ends_with('*')) pattern += is_digit ? '*' : letter;
  }
  return pattern;
}

/// Each set of spans that may be one scope's passes.
std::vector<StepScope> repeating_scopes(const Timeline& timeline) {
  std::vector<std::vector<Index>> by_path(timeline.paths.size());
  for (Index index = 0; index < timeline.spans.size(); ++index) {
    const analysis::Span& span = timeline.spans[index];
    if (span.kept() && !span.graph_only) by_path[span.path].push_back(index);
  }
  std::map<Index, std::size_t> paths_with_name;
  for (const analysis::Path& path : timeline.paths) ++paths_with_name[path.name];

  std::vector<StepScope> found;
  std::map<std::string, std::vector<Index>> numbered;
  for (Index path = analysis::root_path + 1; path < by_path.size(); ++path) {
    std::vector<Index>& spans = by_path[path];
    const std::string& name = timeline.names[timeline.paths[path].name];
    if (spans.size() < min_steps) {
      if (sounds_like_step(name))
        std::ranges::copy(spans, std::back_inserter(numbered[with_numbers_as_stars(name)]));
      continue;
    }
    // A detail that repeats names a different thing, as XLA's modules do, and is not a counter.
    std::map<Index, std::vector<Index>> by_detail;
    for (const Index span : spans) {
      if (const Index full = timeline.spans[span].full_name; full != no_index)
        by_detail[full].push_back(span);
    }
    std::erase_if(by_detail, [](const auto& entry) { return entry.second.size() < min_steps; });
    for (auto& [full, own] : by_detail) found.push_back({timeline.names[full], std::move(own)});
    if (!by_detail.empty()) continue;
    const bool is_unique = paths_with_name[timeline.paths[path].name] == 1;
    found.push_back(
        {is_unique ? name : analysis::joined(timeline.path_names(path)), std::move(spans)});
  }
  for (auto& [pattern, spans] : numbered) {
    std::ranges::sort(spans);
    if (spans.size() >= min_steps) found.push_back({pattern, std::move(spans)});
  }
  return found;
}

/// Weighs scopes by their operations or, in a profile without any, by their host time.
class StepWeights {
 public:
  explicit StepWeights(const Timeline& timeline)
      : timeline_(timeline), of_span_(timeline.spans.size()) {
    for (const analysis::DeviceOperation& operation : timeline.operations) {
      if (operation.call == no_index) continue;
      launches_.push_back(launch_time_of(timeline, operation));
      ++of_span_[operation.span];
    }
    std::ranges::sort(launches_);
    for (std::size_t index = of_span_.size(); index-- > 0;) {
      const analysis::Span& span = timeline.spans[index];
      if (span.parent != no_index) of_span_[span.parent] += of_span_[index];
      if (launches_.empty()) of_span_[index] = static_cast<double>(span.length());
    }
  }

  /// Zero unless its passes have most of the work between them, and a fair share of all.
  double of(const StepScope& scope) const {
    if (core::is_operator_scope(timeline_.full_name_of(timeline_.spans[scope.spans.front()])))
      return 0;
    double weight = 0;
    Interval reach{analysis::time_limit, 0};
    for (const Index index : scope.spans) {
      const analysis::Span& span = timeline_.spans[index];
      weight += of_span_[index];
      reach = {std::min(reach.start, span.start), std::max(reach.end, span.end)};
    }
    return 2 * weight >= within(reach) && 5 * weight >= within({0, timeline_.duration_ns}) ? weight
                                                                                           : 0;
  }

 private:
  double within(Interval time) const {
    return static_cast<double>(launches_.empty()
                                   ? time.length()
                                   : std::ranges::upper_bound(launches_, time.end) -
                                         std::ranges::lower_bound(launches_, time.start));
  }

  const Timeline& timeline_;
  std::vector<double> of_span_;  // with the spans inside it
  std::vector<std::int64_t> launches_;
};

}  // namespace

std::int64_t launch_time_of(const Timeline& timeline, const analysis::DeviceOperation& operation) {
  return operation.call != no_index ? timeline.calls[operation.call].start : operation.start;
}

StepScope find_step_scope(const Timeline& timeline) {
  std::vector<StepScope> scopes = repeating_scopes(timeline);
  if (scopes.empty()) return {};
  const StepWeights weigh(timeline);
  std::vector<double> weights(scopes.size());
  std::ranges::transform(scopes, weights.begin(),
                         [&](const StepScope& scope) { return weigh.of(scope); });
  const auto path_of = [&](const StepScope& scope) -> const analysis::Path& {
    return timeline.paths[timeline.spans[scope.spans.front()].path];
  };
  const double heaviest = std::ranges::max(weights);
  if (heaviest == 0) {
    const auto last = std::ranges::find_if(scopes, [&](const StepScope& scope) {
      return core::ends_training_step(timeline.names[path_of(scope).name]);
    });
    return last != scopes.end() ? StepScope{last->name, std::move(last->spans), true} : StepScope{};
  }
  // An epoch, a step and a layer may weigh about the same.
  return *std::ranges::max_element(scopes, {}, [&](const StepScope& scope) {
    const double weight = weights[&scope - scopes.data()];
    return std::tuple(weight >= 0.8 * heaviest,
                      sounds_like_step(timeline.names[path_of(scope).name]),
                      no_index - path_of(scope).depth, weight);
  });
}

}  // namespace gpuprof::critical_path
