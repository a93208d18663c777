#include <gpuprof/gpuprof.hpp>

#include <algorithm>
#include <cmath>

#include "analysis/aggregate/sample_stats.hpp"
#include "api/recorder.hpp"
#include "base/file.hpp"
#include "base/library_call.hpp"
#include "base/whole_files.hpp"
#include "bench/runner.hpp"
#include "report/render/table.hpp"

namespace gpuprof {
namespace {

void save_text(const std::string& path, const std::string& text) {
  write_whole_file(path, [&](File& file) { file.write(text); });
}

}  // namespace

BenchmarkResult detail::run_benchmark(const std::string& name, std::function<void()> callable,
                                      const BenchmarkOptions& options) {
  const LibraryCall library_call;
  const Status prepared = prepare(options.recording);
  if (prepared) return bench::run(api::recorder(), name, std::move(callable), options);
  return {.name = name,
          .message = prepared.code == Status::Code::already_started
                         ? "A window is open. Call profile_stop before a benchmark."
                         : prepared.message};
}

std::optional<Timings> timings_of(std::vector<double> samples_ns) {
  if (samples_ns.empty()) return std::nullopt;
  if (!std::ranges::all_of(samples_ns, [](double sample) { return std::isfinite(sample); }))
    throw Error("a sample is not a finite number");
  return analysis::describe(std::move(samples_ns));
}

std::string BenchmarkResult::text() const {
  return bench::text_of(*this);
}
std::string BenchmarkResult::json() const {
  return bench::json_of({this, 1}, version());
}
void BenchmarkResult::save(const std::string& path) const {
  save_text(path, json());
}

BenchmarkResults& BenchmarkResults::operator+=(BenchmarkResult result) {
  rows.push_back(std::move(result));
  return *this;
}

BenchmarkResults& BenchmarkResults::operator+=(const BenchmarkResults& others) {
  std::vector<BenchmarkResult> added = others.rows;  // which may be our own
  std::ranges::move(added, std::back_inserter(rows));
  return *this;
}

BenchmarkResults::operator bool() const noexcept {
  return !rows.empty() && std::ranges::all_of(rows, [](const BenchmarkResult& row) {
    return row || row.status == BenchmarkResult::Status::skipped;
  });
}

std::string BenchmarkResults::text() const {
  return bench::table_of(rows);
}
std::string BenchmarkResults::json() const {
  return bench::json_of(bench::named_apart(rows), version());
}
void BenchmarkResults::save(const std::string& path) const {
  save_text(path, json());
}

std::ostream& operator<<(std::ostream& out, const BenchmarkResult& result) {
  report::write_bytes(out, result.text());
  return out;
}

std::ostream& operator<<(std::ostream& out, const BenchmarkResults& results) {
  report::write_bytes(out, results.text());
  return out;
}

}  // namespace gpuprof
