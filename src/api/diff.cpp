#include <gpuprof/diff.hpp>

#include "bench/runner.hpp"
#include "diff/compare.hpp"

namespace gpuprof {
namespace {

diffing::Run run_of(const BenchmarkResults& results) {
  return diffing::run_of(bench::named_apart(results.rows));
}
using diffing::run_of;

template <class Measurement>
std::vector<diffing::Run> runs_in(const std::vector<Measurement>& measurements) {
  std::vector<diffing::Run> runs;
  runs.reserve(measurements.size());
  for (const Measurement& one : measurements) runs.push_back(run_of(one));
  return runs;
}

}  // namespace

Diff diff(const Profile& base, const Profile& current, const DiffOptions& options) {
  return diffing::compare({run_of(base)}, {run_of(current)}, options);
}

Diff diff(const std::vector<Profile>& base, const std::vector<Profile>& current,
          const DiffOptions& options) {
  return diffing::compare(runs_in(base), runs_in(current), options);
}

Diff diff(const BenchmarkResult& base, const BenchmarkResult& current, const DiffOptions& options) {
  BenchmarkResult renamed = base;
  renamed.name = current.name;
  return diffing::compare({run_of(std::span(&renamed, 1))}, {run_of(std::span(&current, 1))},
                          options);
}

Diff diff(const BenchmarkResults& base, const BenchmarkResults& current,
          const DiffOptions& options) {
  return diffing::compare({run_of(base)}, {run_of(current)}, options);
}

Diff diff(const std::vector<BenchmarkResults>& base, const std::vector<BenchmarkResults>& current,
          const DiffOptions& options) {
  return diffing::compare(runs_in(base), runs_in(current), options);
}

Diff diff_files(const std::string& base, const std::string& current, const DiffOptions& options) {
  return diffing::compare_files(base, current, options, nullptr);
}

int Diff::exit_status() const noexcept {
  return gate == DiffRow::Gate::failed ? 1 : gate == DiffRow::Gate::cannot_tell ? 3 : 0;
}

}  // namespace gpuprof
