// Benchmarks in the C API.
#include <gpuprof/measure.h>
#include <gpuprof/benchmark.hpp>

#include "api/c_results.hpp"

namespace gpuprof::api {
namespace {

template <class Row, class Read>
void add_statistics(ListTable<Row>& table, const std::string& prefix, Read timings_in) {
  const auto add = [&](const char* key, auto read) {
    table.column(prefix + key, [timings_in, read](const Row& row) {
      const Timings* time = timings_in(row);
      return time != nullptr ? report::Cell(std::invoke(read, *time)) : report::Cell();
    });
  };
  for (const auto& [key, field] : {std::pair("median_ns", &Timings::median_ns),
                                   {"min_ns", &Timings::min_ns},
                                   {"p25_ns", &Timings::p25_ns},
                                   {"p75_ns", &Timings::p75_ns},
                                   {"max_ns", &Timings::max_ns},
                                   {"mean_ns", &Timings::mean_ns}})
    add(key, field);
  add("stddev_ns", &Timings::stddev_ns);
  add("interval_low_ns", [](const Timings& time) {
    return time.interval_ns ? time.interval_ns->first : report::Cell();
  });
  add("interval_high_ns", [](const Timings& time) {
    return time.interval_ns ? time.interval_ns->second : report::Cell();
  });
}

report::Table benchmark_values(const BenchmarkResults& results) {
  using Result = BenchmarkResult;
  ListTable table("values", results.rows);
  table.column("name", &Result::name)
      .column("status", [](const Result& one) { return to_string(one.status); })
      .column("message", [](const Result& one) { return report::unless_empty(one.message); });
  for (const auto& [prefix, field] : {std::pair("device_", &Result::device_time),
                                      {"wall_", &Result::wall_time},
                                      {"host_", &Result::host_time}}) {
    add_statistics(table, prefix, [time = field](const Result& one) {
      return one.*time ? &*(one.*time) : nullptr;
    });
  }
  return table.column("sample_count", &Result::samples)
      .column("evaluations_per_sample", &Result::evaluations_per_sample)
      .column("warmup_evaluations", &Result::warmup_evaluations)
      .column("launches", &Result::launches)
      .column("copied_bytes", &Result::copied_bytes)
      .column("synchronisations", &Result::synchronisations)
      .column("allocations", &Result::allocations)
      .column("allocated_bytes", &Result::allocated_bytes)
      .column("flops_per_second", &Result::flops_per_second, &Rate::at_median)
      .column("bytes_per_second", &Result::bytes_per_second, &Rate::at_median)
      .column("items_per_second", &Result::items_per_second, &Rate::at_median)
      .column("share_of_peak", &Result::roofline, &RooflinePoint::share)
      .column("counters", [](const Result& one) {
        std::map<std::string, double> known;
        for (const auto& [name, value] : one.counters) {
          if (value) known[name] = *value;
        }
        return known;
      });
}

report::Table benchmark_kernels(const BenchmarkResults& results) {
  struct Row : KernelTimings {
    std::string benchmark;
  };
  std::vector<Row> rows;
  for (const BenchmarkResult& one : results.rows) {
    for (const KernelTimings& kernel : one.kernels) rows.push_back({kernel, one.name});
  }
  ListTable table("kernels", std::move(rows));
  table.column("benchmark", &Row::benchmark)
      .column("name", &Row::name)
      .column("kind", report::kind_name)
      .column("calls", &Row::calls);
  add_statistics(table, "", [](const Row& row) { return &row.time; });
  return table;
}

report::Table benchmark_samples(const BenchmarkResults& results) {
  struct Row {
    std::string benchmark;
    double device_ns;
    double wall_ns;
    double host_ns;
  };
  std::vector<Row> rows;
  for (const BenchmarkResult& one : results.rows) {
    if (!one.device_time || !one.wall_time || !one.host_time) continue;
    for (std::size_t index = 0; index < one.device_time->samples_ns.size(); ++index) {
      rows.push_back({one.name, one.device_time->samples_ns[index],
                      one.wall_time->samples_ns.at(index), one.host_time->samples_ns.at(index)});
    }
  }
  return ListTable("samples", std::move(rows))
      .column("benchmark", &Row::benchmark)
      .column("device_ns", &Row::device_ns)
      .column("wall_ns", &Row::wall_ns)
      .column("host_ns", &Row::host_ns);
}

void add_benchmarks(gpuprof_result& result, BenchmarkResults measured) {
  const auto results = std::make_shared<const BenchmarkResults>(std::move(measured));
  result.benchmarks = results;
  std::vector<Diagnostic> diagnostics;
  for (const BenchmarkResult& one : results->rows)
    diagnostics.insert(diagnostics.end(), one.diagnostics.begin(), one.diagnostics.end());
  result.add(benchmark_values(*results));
  result.add(benchmark_kernels(*results));
  result.add(benchmark_samples(*results));
  result.add(diagnostics_table(std::move(diagnostics)));
  result.texts = {
      {"table",
       [results] { return results->rows.size() == 1 ? results->rows[0].text() : results->text(); }},
      {"json", [results] { return results->json(); }}};
}

std::function<void()> function_of(gpuprof_callable callable, void* user_data) {
  return [callable, user_data] {
    if (const int code = callable(user_data)) throw Error("it returned " + std::to_string(code));
  };
}

}  // namespace

const BenchmarkResults& benchmarks_in(const gpuprof_result* result) {
  if (!required(result, "result")->benchmarks) throw Error("the result is not that of a benchmark");
  return *result->benchmarks;
}

}  // namespace gpuprof::api

gpuprof_result* gpuprof_benchmark(const char* name, gpuprof_callable callable,
                                  gpuprof_callable setup, void* user_data,
                                  const gpuprof_settings* settings) {
  using namespace gpuprof;
  return api::result_from([&](gpuprof_result& result) {
    const options::Values values = api::values_of(settings);
    BenchmarkOptions options = values.benchmark;
    options.recording = values.options;
    if (setup != nullptr) options.setup = api::function_of(setup, user_data);
    api::add_benchmarks(
        result,
        {{benchmark(api::required(name, "name"),
                    api::function_of(api::required(callable, "callable"), user_data), options)}});
  });
}

gpuprof_result* gpuprof_benchmark_combine(const gpuprof_result* const* results, uint64_t count) {
  using namespace gpuprof;
  return api::result_from([&](gpuprof_result& result) {
    BenchmarkResults together;
    for (const gpuprof_result* one : api::items_in(results, count, "results"))
      together += api::benchmarks_in(one);
    api::add_benchmarks(result, std::move(together));
  });
}

gpuprof_status gpuprof_benchmark_save(const gpuprof_result* result, const char* path) {
  using namespace gpuprof::api;
  return guarded(GPUPROF_FAILED, [&] {
    benchmarks_in(result).save(required(path, "path"));
    return GPUPROF_OK;
  });
}
