#include "analysis/counters/amounts.hpp"

#include "analysis/aggregate/stats.hpp"
#include "core/device/metric_names.hpp"

namespace gpuprof::counters {
namespace {

bool is_amount(double value) {
  return value >= 0 && value <= core::largest_amount;
}

bool is_possible(const core::ScopeWork& work) {
  return is_amount(work.flops) && is_amount(work.bytes) &&
         work.precision <= core::resources.back() && !is_memory(work.precision);
}

/// Tells whether the profile has all of a scope call's kernels.
class Extent {
 public:
  explicit Extent(const Timeline& timeline)
      : timeline_(timeline),
        lacks_start_(timeline.facts.has(core::Fact::start_discarded) ||
                     timeline.facts.has(core::Fact::start_overwritten)) {
    if (!timeline.facts.has(core::Fact::end_missing)) return;
    whole_until_ = 0;
    for (const DeviceOperation& operation : timeline.operations) {
      if (operation.call != no_index && timeline.calls[operation.call].kept())
        whole_until_ = std::max(whole_until_, timeline.calls[operation.call].start);
    }
  }

  bool has_all_of(Index index) const {
    const analysis::Span& span = timeline_.spans[index];
    return !span.cut && !span.carried && span.end <= whole_until_ &&
           (!lacks_start_ || span.path != analysis::root_path);
  }

 private:
  const Timeline& timeline_;
  bool lacks_start_;
  std::int64_t whole_until_ = analysis::time_limit;
};

/// Why declarations are left out, each with its count and first scope.
class Rejections {
 public:
  struct Reason {
    const char* cause;
    const char* fix;
  };
  static constexpr Reason impossible{
      "an amount is negative or no number, or its precision is a memory",
      "Check the arguments of GPUPROF_WORK."};
  static constexpr Reason cut{"the profile has only a part of the pass",
                              "Begin and end the scope inside the window."};
  static constexpr Reason lost{"records were dropped, and some may be its kernels",
                               "See the profile's other diagnostics."};
  static constexpr Reason no_kernel{
      "no kernel was launched there",
      "Declare it where the kernels, or their graph, are launched, and in no scope around another "
      "that declares them."};
  static constexpr Reason untimed{"some of its kernels have no times, or only some were replayed",
                                  "See the profile's other diagnostics."};
  static constexpr Reason several_devices{"its kernels ran on several devices",
                                          "Declare each device's work in a scope of its own."};

  void reject(Declaration& declaration, const Reason& reason) {
    if (!std::exchange(declaration.usable, false)) return;
    auto found = std::ranges::find(entries_, &reason, &Entry::reason);
    if (found == entries_.end()) found = entries_.insert(found, {&reason, declaration.span, 0});
    ++found->count;
  }

  std::vector<Diagnostic> diagnostics(const Timeline& timeline) const {
    std::vector<Diagnostic> diagnostics;
    for (const auto& [reason, span, count] : entries_) {
      const ScopePath path = timeline.path_names(timeline.spans[span].path);
      diagnostics.push_back(
          {"work_left_out", Severity::warning, "core",
           "The declared work of " + std::to_string(count) +
               (count == 1 ? " pass, " : " passes, the first ") +
               (path.empty() ? "in no scope" : "through " + analysis::joined(path)) +
               ", is left out: " + reason->cause + ".",
           reason->fix});
    }
    return diagnostics;
  }

 private:
  struct Entry {
    const Reason* reason;
    Index span;
    std::uint64_t count;
  };
  std::vector<Entry> entries_;
};

}  // namespace

void add(Amounts& sum, const Amounts& more) {
  for (std::size_t index = 0; index < sum.size(); ++index) {
    if (more[index]) sum[index] = sum[index].value_or(0) + *more[index];
  }
}

std::uint64_t known_in(const Amounts& amounts) {
  std::uint64_t bits = 0;
  for (const std::optional<double>& amount : amounts) bits = 2 * bits + (amount ? 1 : 0);
  return bits;
}

Amounts declared_amounts(double flops, double bytes, Resource precision) {
  Amounts amounts;
  amounts.at(raw(precision)) = flops;
  if (bytes > 0) amounts[raw(Resource::dram)] = bytes;
  return amounts;
}

CountedAmounts::CountedAmounts(const Launched& launched) : launched_(launched) {
  for (const core::Formula& formula : core::formulas()) {
    std::vector<Index>& names = names_.emplace_back();
    for (const auto& term : formula.terms)
      names.push_back(launched.timeline.names.find(term.counter));
  }
}

Amounts CountedAmounts::of(const DeviceOperation& operation) const {
  Amounts amounts;
  if (operation.counters == no_index) return amounts;
  const Device& device = launched_.timeline.devices[launched_.device_of(operation)];
  for (std::size_t index = 0; index < names_.size(); ++index) {
    const core::Formula& formula = core::formulas()[index];
    std::optional<double>& amount = amounts[raw(formula.resource)];
    if (amount || !holds_for(formula, device)) continue;
    for (std::size_t term = 0; term < formula.terms.size(); ++term) {
      const std::optional<double> value = launched_.counter(operation, names_[index][term]);
      if (value >= 0) {
        amount = amount.value_or(0) + *value * formula.terms[term].weight;
      } else if (!formula.terms[term].optional) {
        amount.reset();
        break;
      }
    }
  }
  if (only_moves(operation, amounts)) amounts[raw(Resource::fp16)] = 0;
  return amounts;
}

// NVIDIA's compiler loads constants with half-precision FMAs. A kernel that really mixes halves
// with wider types converts between them, which takes half-precision additions.
bool CountedAmounts::only_moves(const DeviceOperation& operation, const Amounts& amounts) const {
  const auto amount = [&](Resource resource) { return amounts[raw(resource)].value_or(0); };
  const double halves = amount(Resource::fp16);
  if (halves == 0 || halves > 64 * (amount(Resource::fp32) + amount(Resource::fp64))) return false;
  return std::ranges::any_of(std::array{"smsp", "sm"}, [&](const std::string& unit) {
    const std::string fmas = unit + "__sass_thread_inst_executed_op_hfma_pred_on.sum";
    return launched_.counter(operation, launched_.timeline.names.find(fmas)) == halves / 4;
  });
}

Declarations::Declarations(const Launched& launched) {
  const Timeline& timeline = launched.timeline;
  if (timeline.work.empty()) return;
  Rejections rejections;
  of_span_.assign(timeline.spans.size(), no_index);
  const Extent extent(timeline);
  const bool has_losses = timeline.completeness.dropped != 0 || timeline.has_dropped_details;
  for (const auto& [span, record] : timeline.work) {
    if (!launched.selection.holds(span)) continue;
    if (of_span_[span] == no_index) of_span_[span] = analysis::add_to(all_, {span});
    Declaration& declaration = all_[of_span_[span]];
    if (!is_possible(record)) {
      rejections.reject(declaration, Rejections::impossible);
    } else if (has_losses) {
      rejections.reject(declaration, Rejections::lost);
    } else if (!extent.has_all_of(span)) {
      rejections.reject(declaration, Rejections::cut);
    } else {
      add(declaration.amounts, declared_amounts(record.flops, record.bytes, record.precision));
      if (record.flops > 0 && record.bytes == 0) declaration.knows_bytes = false;
    }
  }
  for (Index span = 0; span < of_span_.size(); ++span) {
    const Index parent = timeline.spans[span].parent;
    if (of_span_[span] == no_index && parent != no_index) of_span_[span] = of_span_[parent];
  }

  launched.for_each([&](const DeviceOperation& operation) {
    if (of_span_[operation.span] == no_index) return;
    Declaration& declaration = all_[of_span_[operation.span]];
    if (declaration.first == nullptr) declaration.first = &operation;
    const DeviceOperation& first = *declaration.first;
    declaration.one_kernel &= launched.name_of(operation) == launched.name_of(first);
    const Launched::Time time = launched.time_of(operation).first;
    if (time == Launched::Time::none || time != launched.time_of(first).first)
      rejections.reject(declaration, Rejections::untimed);
    if (launched.device_of(operation) != launched.device_of(first))
      rejections.reject(declaration, Rejections::several_devices);
  });
  for (Declaration& declaration : all_) {
    if (!declaration.knows_bytes) declaration.amounts[raw(Resource::dram)].reset();
    if (declaration.first == nullptr) rejections.reject(declaration, Rejections::no_kernel);
  }
  diagnostics = rejections.diagnostics(timeline);
}

const Declaration* Declarations::of(const DeviceOperation& operation) const {
  const Index index = of_span_.empty() ? no_index : of_span_[operation.span];
  return index != no_index && all_[index].usable ? &all_[index] : nullptr;
}

}  // namespace gpuprof::counters
