#include "analysis/critical_path/step_list.hpp"

#include "analysis/critical_path/excerpts.hpp"
#include "analysis/critical_path/step_scope.hpp"
#include "analysis/timeline/memory_budget.hpp"

namespace gpuprof::critical_path {
namespace {

void sum_up(StepList& list) {
  analysis::Distribution steady;
  std::optional<StepStats> slowest;
  std::optional<StepStats> slowest_outlier;
  list.for_each_batch([&](const std::vector<StepStats>& rows) {
    std::vector<std::int64_t> durations;
    for (const StepStats& row : rows) {
      ++list.count;
      list.warm_up += row.warm_up ? 1 : 0;
      list.outliers += row.outlier ? 1 : 0;
      if (!row.warm_up) durations.push_back(row.duration_ns);
      if (!slowest || row.duration_ns > slowest->duration_ns) slowest = row;
      if (row.outlier && (!slowest_outlier || row.duration_ns > slowest_outlier->duration_ns))
        slowest_outlier = row;
    }
    steady.add_within_limit(std::move(durations));
    return true;
  });
  if (const auto usual = steady.describe()) list.median_ns = usual->median_ns;
  if (slowest) list.slowest.push_back(*slowest);
  if (slowest_outlier && !slowest->outlier) list.slowest.push_back(*slowest_outlier);
}

/// `steps` may be those of an excerpt, whose numbers and times differ a little.
void explain(const StepStats& slow, const Graph& graph, const StepAnalysis& steps, bool demangled,
             StepList& list) {
  const auto same = std::ranges::min_element(steps.rows, {}, [&](const StepStats& row) {
    return std::abs(row.start_ns - slow.start_ns) + std::abs(row.host_ns - slow.host_ns);
  });
  if (same == steps.rows.end() || !list.median_ns) return;
  for (StepDifference& difference :
       explain_step(graph, steps, same - steps.rows.begin(), *list.median_ns, demangled)) {
    difference.step = slow.index;
    list.differences.push_back(std::move(difference));
  }
}

struct MeasuredStep {
  StepStats row;
  std::int64_t end_ns;

  /// Takes in the piece of this step that lies in the next part.
  void extend(const MeasuredStep& more) {
    const std::int64_t start_ns = end_ns - row.duration_ns;
    end_ns = std::max(end_ns, more.end_ns);
    row.duration_ns = end_ns - start_ns;
    row.host_ns = more.row.start_ns + more.row.host_ns - row.start_ns;
    row.gpu_busy_ns += more.row.gpu_busy_ns;
    row.kernels += more.row.kernels;
  }
};

/// About 20 bytes for each step, most of them in a temporary file.
class StepFile {
 public:
  void add(const MeasuredStep& step) {
    const StepStats& row = step.row;
    const std::size_t used = block_.size();
    block_.resize(used + 80 + row.detail.size());
    core::FieldWriter writer(block_.data() + used);
    writer.put(row.index);
    for (const std::int64_t time :
         {row.start_ns, row.duration_ns, row.host_ns, row.gpu_busy_ns, step.end_ns - row.start_ns})
      writer.put(time);
    writer.put(row.kernels);
    writer.put(std::string_view(row.detail));
    block_.resize(static_cast<std::size_t>(writer.position() - block_.data()));
    if (block_.size() >= std::size_t{1} << 20) flush();
  }

  void flush() { blocks_.append(ThreadId::none, std::exchange(block_, {})); }

  /// Passes on the steps for which `keeps(row, end_ns)` holds. That may change the row.
  template <class Keeps>
  void read(Keeps&& keeps, const StepList::Visit& visit) const {
    std::vector<StepStats> rows;
    blocks_.for_each_block_while([&](ThreadId, std::string_view block) {
      rows.clear();
      for (core::FieldReader reader(block); !reader.rest().empty();) {
        StepStats& row = rows.emplace_back();
        std::int64_t reach_ns = 0;
        std::string_view detail;
        reader.get(row.index);
        for (std::int64_t* time :
             {&row.start_ns, &row.duration_ns, &row.host_ns, &row.gpu_busy_ns, &reach_ns})
          reader.get(*time);
        reader.get(row.kernels);
        reader.get(detail);
        row.detail = detail;
        if (!keeps(row, row.start_ns + reach_ns)) rows.pop_back();
      }
      return rows.empty() || visit(rows);
    });
  }

 private:
  core::Capture blocks_{std::size_t{16} << 20};
  std::string block_;
};

/// Measures each part's steps, and joins the pieces of those that cross a cut.
class StepCollector {
 public:
  StepCollector(const StepScope& scope, StepFile& file) : scope_(scope), file_(file) {}

  std::uint64_t count() const { return count_; }

  void add(const ChosenPart& chosen) {
    const Timeline& timeline = chosen.timeline;
    const StepAnalysis steps = measure(chosen);
    auto open = std::exchange(open_, {});
    bool is_first = true;
    for (std::size_t position = 0; position < steps.rows.size(); ++position) {
      const Index span = steps.spans[position];
      MeasuredStep step{steps.rows[position], steps.periods[position].end};
      // Where a scope only ends each step, the rest of a part belongs to the next one's first.
      const bool is_rest = span == 0;
      const std::uint64_t id = scope_.ends_step ? 0 : chosen.span_ids[span];
      if (auto earlier =
              !scope_.ends_step || position == 0 ? open.extract(id) : decltype(open)::node_type()) {
        earlier.mapped().extend(step);
        step = std::move(earlier.mapped());
      } else {
        step.row.index = ++count_;
        if (is_first && latest_end_ns_ <= step.end_ns)
          step.row.duration_ns = std::min(step.row.duration_ns, step.end_ns - latest_end_ns_);
      }
      is_first = false;
      latest_end_ns_ = std::max(latest_end_ns_, step.end_ns);
      if (is_rest || timeline.spans[span].continues) {
        open_.emplace(id, std::move(step));
      } else {
        file_.add(step);
      }
    }
    for (const auto& [id, step] : open) file_.add(step);
    if (scope_.ends_step && !chosen.horizon_ns) count_ -= std::exchange(open_, {}).size();
  }

 private:
  StepAnalysis measure(const ChosenPart& chosen) const {
    const Timeline& timeline = chosen.timeline;
    const std::vector<bool> is_named = spans_named(timeline, scope_.name);
    std::vector<Index> named;
    for (Index index = 0; index < is_named.size(); ++index) {
      const analysis::Span& span = timeline.spans[index];
      if (is_named[index] && span.kept() && !span.graph_only &&
          chosen.span_ids[index] != ChosenPart::no_id)
        named.push_back(index);
    }
    const Selection selection = select_spans(timeline, named);
    StepAnalysis steps{scope_.name, scope_.ends_step, {}, {}, selection.passes};
    std::ranges::stable_sort(steps.spans, {},
                             [&](Index span) { return timeline.spans[span].start; });
    if (scope_.ends_step && (steps.spans.empty() || !timeline.spans[steps.spans.back()].continues))
      steps.spans.push_back(0);
    if (!steps.spans.empty()) measure_steps(timeline, nullptr, selection, steps);
    return steps;
  }

  const StepScope& scope_;
  StepFile& file_;
  std::map<std::uint64_t, MeasuredStep> open_;  // by the id of their span
  std::uint64_t count_ = 0;
  std::int64_t latest_end_ns_ = 0;
};

void explain_in_excerpt(const StepStats& slow, const analysis::PartSource& source, bool demangled,
                        StepList& list) {
  const std::int64_t margin_ns = 3 * list.median_ns.value_or(0);
  const Interval around{std::max<std::int64_t>(slow.start_ns - margin_ns, 0),
                        slow.start_ns + slow.host_ns + margin_ns + 1};
  const auto excerpt = excerpt_of(source, {.time = around}, analysis::whole_run_bytes());
  if (!excerpt) return;
  const Graph graph = build_graph(excerpt->timeline);
  const Selection selection = select_passes(graph.timeline, {.scope = list.scope});
  StepAnalysis steps{list.scope, list.scope_ends_step, {}, {}, selection.passes};
  std::ranges::stable_sort(steps.spans, {},
                           [&](Index span) { return graph.timeline.spans[span].start; });
  measure_steps(graph.timeline, &graph, selection, steps);
  explain(slow, graph, steps, demangled, list);
}

}  // namespace

StepList list_steps(const Graph& graph, const ReportOptions& options) {
  return list_steps(graph, find_steps(graph, options), options.demangle);
}

StepList list_steps(const Graph& graph, StepAnalysis found, bool demangled) {
  const auto steps = std::make_shared<const StepAnalysis>(std::move(found));
  StepList list{steps->scope, steps->scope_ends_step, [steps](const StepList::Visit& visit) {
                  std::vector<StepStats> rows = steps->rows;
                  visit(rows);
                }};
  sum_up(list);
  for (const StepStats& slow : list.slowest) explain(slow, graph, *steps, demangled, list);
  return list;
}

StepList list_steps(const analysis::PartSource& source, const ReportOptions& options) {
  const StepScope scope =
      options.scope.empty()
          ? find_step_scope(sample_of(source, analysis::long_run_bytes() / 2).timeline)
          : StepScope{options.scope};
  if (scope.name.empty()) return {};
  const auto file = std::make_shared<StepFile>();
  StepCollector collector(scope, *file);
  const analysis::PartsRead read = for_each_chosen_part(source, {}, [&](const ChosenPart& chosen) {
    collector.add(chosen);
    return true;
  });
  file->flush();
  require_pass(scope.name, 0, collector.count());
  const Interval wanted = wanted_time(options.start_ns, options.end_ns, read.end_ns.value_or(0));

  const SlowStepRule rule([&](const SlowStepRule::Visit& visit) {
    file->read([](StepStats&, std::int64_t) { return true; },
               [&](const auto& rows) { return visit(rows), true; });
  });
  StepList list{scope.name, scope.ends_step, [=](const StepList::Visit& visit) {
                  file->read(
                      [&, marks = rule](StepStats& row, std::int64_t end_ns) mutable {
                        marks.mark(row);
                        return step_overlaps(row, end_ns, wanted);
                      },
                      visit);
                }};
  sum_up(list);
  for (const StepStats& slow : list.slowest)
    explain_in_excerpt(slow, source, options.demangle, list);
  return list;
}

}  // namespace gpuprof::critical_path
