#include "analysis/aggregate/projection.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/timeline/arithmetic.hpp"
#include "analysis/timeline/names.hpp"
#include "core/device/kernel_names.hpp"

namespace gpuprof::analysis {
namespace {

using core::ProjectedRow;
using core::ProjectedRun;

constexpr auto largest = static_cast<double>(time_limit);

/// Clamps the sum, so that a damaged file cannot overflow it.
void add_into(double& sum, double more, double least = 0, double most = largest) {
  if (!std::isnan(more)) sum = std::clamp(sum + more, least, most);
}

/// Student's two-sided 95% factor, to 2%, for a variance from successive differences.
double factor_for(double windows) {
  const double inverse = (3 * windows - 4) / (2 * (windows - 1) * (windows - 1));
  return 1.96 + inverse * (2.37 + inverse * (2.82 + inverse * (2.56 + inverse * 3.0)));
}

}  // namespace

void Projection::add(const ProjectedRun& more) {
  for (const auto field :
       {&ProjectedRun::run_ns, &ProjectedRun::covered_ns, &ProjectedRun::active_ns,
        &ProjectedRun::allowed_ns, &ProjectedRun::windows, &ProjectedRun::steps,
        &ProjectedRun::bias_bound_ns, &ProjectedRun::gpu_ns})
    add_into(run.*field, more.*field);
  add_into(run.gpu_variance, more.gpu_variance, 0, largest * largest);
}

void Projection::add(const ProjectedRow& more) {
  ProjectedRow& row = rows[{std::string(more.name), std::string(more.backend),
                            more.kind <= ActivityKind::release ? more.kind : ActivityKind::other}];
  add_into(row.calls, more.calls);
  add_into(row.gpu_ns, more.gpu_ns);
  add_into(row.calls_variance, more.calls_variance, 0, largest * largest);
  add_into(row.gpu_variance, more.gpu_variance, 0, largest * largest);
  add_into(row.covariance, more.covariance, -largest * largest, largest * largest);
}

void Projection::add(const Projection& other) {
  add(other.run);
  for (const auto& [key, row] : other.rows) add(record_of(key, row));
}

ProjectedRow Projection::record_of(const Key& key, ProjectedRow row) {
  std::tie(row.name, row.backend, row.kind) = key;
  return row;
}

std::vector<Estimated> Projection::estimates(bool of_scopes, bool demangled) const {
  const double bias_bound = run.covered_ns >= 1 ? run.bias_bound_ns / run.covered_ns : 0;
  const auto bounded = [&](double value, double variance, double bias) {
    Approximate result{value, {}};
    if (run.windows >= 2)
      result.error = factor_for(run.windows) * std::sqrt(std::max(variance, 0.0)) + bias * value;
    return result;
  };
  std::vector<Estimated> result;
  for (const auto& [key, row] : rows) {
    const auto& [name, backend, kind] = key;
    if (backend.empty() != of_scopes) continue;
    Estimated& one = result.emplace_back();
    if (of_scopes) {
      one.path = path_in(name);
    } else {
      one.name = demangled ? core::demangle(name) : name;
      one.backend = backend;
      one.kind = kind;
    }
    one.calls = bounded(row.calls, row.calls_variance, bias_bound);
    one.gpu_ns = bounded(row.gpu_ns, row.gpu_variance, bias_bound);
    if (run.gpu_ns < 1) continue;
    // The delta method. A bias that scales both parts of a share alike cancels out.
    const double share = row.gpu_ns / run.gpu_ns;
    const double variance =
        row.gpu_variance - 2 * share * row.covariance + share * share * run.gpu_variance;
    one.share = bounded(share, variance / (run.gpu_ns * run.gpu_ns), 0);
  }
  if (!of_scopes)
    std::ranges::stable_sort(result, {}, [](const Estimated& one) { return -one.gpu_ns.value; });
  return result;
}

Sampling Projection::sampling() const {
  return {std::llround(run.run_ns),
          std::llround(run.covered_ns),
          std::llround(run.active_ns),
          run.run_ns >= 1 ? run.allowed_ns / run.run_ns : 0,
          static_cast<std::uint64_t>(run.windows),
          static_cast<std::uint64_t>(run.steps)};
}

}  // namespace gpuprof::analysis
