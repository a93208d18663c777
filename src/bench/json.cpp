
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <ctime>
#include <map>

#include "analysis/aggregate/sample_stats.hpp"
#include "bench/output.hpp"
#include "report/render/json_object.hpp"

namespace gpuprof::bench {
namespace {

using namespace report;
using Count = std::uint64_t;

constexpr Count schema = 1;
constexpr std::array rates{std::pair("flops_per_second", &BenchmarkResult::flops_per_second),
                           std::pair("bytes_per_second", &BenchmarkResult::bytes_per_second),
                           std::pair("items_per_second", &BenchmarkResult::items_per_second)};

Cell text(const char* words) {
  return std::string(words);
}

JsonObject& add_counts(JsonObject& object, const BenchmarkResult& result) {
  return object.add("launches", result.launches)
      .add("copied_bytes", result.copied_bytes)
      .add("synchronisations", result.synchronisations)
      .add("allocations", result.allocations)
      .add("allocated_bytes", result.allocated_bytes);
}

std::string json_of(const std::map<std::string, std::optional<double>>& counters) {
  JsonObject object;
  for (const auto& [name, value] : counters) object.add(name, value);
  return object.text();
}

std::string json_of(const std::optional<RooflinePoint>& point) {
  if (!point) return "null";
  return JsonObject()
      .add("source", text(point->declared ? "declared" : "measured"))
      .add("roof", point->roof ? text(to_string(*point->roof)) : Cell())
      .add("share", point->share)
      .add("missing", point->missing)
      .text();
}

JsonObject head_of(const KernelTimings& kernel) {
  return JsonObject()
      .add("name", kernel.name)
      .add("kind", text(to_string(kernel.kind)))
      .add("calls", kernel.calls);
}

/// The rows of one result in Google Benchmark's list.
class Rows {
 public:
  Rows(const BenchmarkResult& result, Count family, Count instance)
      : result_(result), family_(family), instance_(instance) {
    if (result && result.device_time && result.wall_time && result.host_time) {
      count_ = std::min(
          {std::max<Count>(result.repetitions, 1), Count{result.device_time->samples_ns.size()},
           Count{result.wall_time->samples_ns.size()}, Count{result.host_time->samples_ns.size()}});
    }
  }

  void add_to(std::vector<std::string>& rows) const {
    if (count_ == 0) return rows.push_back(failure());
    std::vector<double> device;
    std::vector<double> host;
    for (Count index = 0; index < count_; ++index) {
      device.push_back(analysis::median_of(part(*result_.device_time, index)));
      host.push_back(analysis::median_of(part(*result_.host_time, index)));
      rows.push_back(repetition(index, device.back(), host.back()));
    }
    if (count_ == 1) return;
    const Timings real = analysis::describe(device);
    const Timings cpu = analysis::describe(host);
    const auto variation = [](const Timings& time) {
      return time.mean_ns > 0 ? *time.stddev_ns / time.mean_ns : 0;
    };
    rows.push_back(aggregate("mean", "time", real.mean_ns, cpu.mean_ns));
    rows.push_back(aggregate("median", "time", real.median_ns, cpu.median_ns));
    rows.push_back(aggregate("stddev", "time", *real.stddev_ns, *cpu.stddev_ns));
    rows.push_back(aggregate("cv", "percentage", variation(real), variation(cpu)));
  }

 private:
  std::vector<double> part(const Timings& time, Count index) const {
    const auto edge = [&](Count at) {
      return time.samples_ns.begin() +
             static_cast<std::ptrdiff_t>(time.samples_ns.size() * at / count_);
    };
    return {edge(index), edge(index + 1)};
  }

  JsonObject head(const std::string& name, const char* type) const {
    return JsonObject()
        .add("name", name)
        .add("family_index", family_)
        .add("per_family_instance_index", instance_)
        .add("run_name", result_.name)
        .add("run_type", text(type))
        .add("repetitions", std::max<Count>(count_, 1))
        .add("threads", Count{1});
  }

  /// Always in nanoseconds: compare.py drops a row whose unit has changed.
  static JsonObject& add_times(JsonObject& row, Count iterations, double real, double cpu) {
    return row.add("iterations", iterations)
        .add("real_time", real)
        .add("cpu_time", cpu)
        .add("time_unit", text("ns"));
  }

  /// Its times are 0, as in Google Benchmark's own, since compare.py fails without a number.
  std::string failure() const {
    const bool skipped = result_.status == BenchmarkResult::Status::skipped;
    JsonObject row = head(result_.name, "iteration")
                         .add("repetition_index", Count{0})
                         .add(skipped ? "skipped" : "error_occurred", true)
                         .add(skipped ? "skip_message" : "error_message", result_.message);
    return add_times(row, 0, 0, 0).text();
  }

  std::string aggregate(const char* name, const char* unit, double real, double cpu) const {
    JsonObject row = head(result_.name + "_" + name, "aggregate")
                         .add("aggregate_name", text(name))
                         .add("aggregate_unit", text(unit));
    return add_times(row, count_, real, cpu).text();
  }

  std::string repetition(Count index, double device_ns, double host_ns) const {
    const auto samples = [&](const Timings& time) {
      return json_array(part(time, index), json_number);
    };
    const std::optional<CoreTime>& cores = result_.core_time;
    JsonObject ours;
    add_counts(ours.add("schema", schema), result_)
        .add("core_ran_ns", cores ? Cell(cores->ran_ns) : Cell())
        .add("core_waited_ns", cores ? Cell(cores->waited_ns) : Cell())
        .add("needs_cores", cores ? Cell(cores->needs_cores) : Cell())
        .add("uneven_launches", result_.unevenness.launches)
        .add("uneven_copied_bytes", result_.unevenness.copied_bytes)
        .add("uneven_synchronisations", result_.unevenness.synchronisations)
        .nest("devices", json_devices(result_.devices))
        .nest("device_samples_ns", samples(*result_.device_time))
        .nest("wall_samples_ns", samples(*result_.wall_time))
        .nest("host_samples_ns", samples(*result_.host_time))
        .nest("kernels", json_array(result_.kernels, [&](const KernelTimings& kernel) {
                return head_of(kernel).nest("samples_ns", samples(kernel.time)).text();
              }));

    JsonObject row = head(result_.name, "iteration").add("repetition_index", index);
    add_times(row, part(*result_.device_time, index).size() * result_.evaluations_per_sample,
              device_ns, host_ns)
        .add("wall_time", analysis::median_of(part(*result_.wall_time, index)));
    for (const auto& [key, member] : rates) {
      if (const std::optional<Rate>& rate = result_.*member)
        row.add(key, rate->at_median * result_.device_time->median_ns / device_ns);
    }
    return row.nest("gpuprof", ours.text()).text();
  }

  const BenchmarkResult& result_;
  Count family_;
  Count instance_;
  Count count_ = 0;
};

std::string statistics_of(const std::optional<Timings>& time) {
  if (!time) return "null";
  return JsonObject()
      .add("min_ns", time->min_ns)
      .add("p25_ns", time->p25_ns)
      .add("median_ns", time->median_ns)
      .add("p75_ns", time->p75_ns)
      .add("max_ns", time->max_ns)
      .add("mean_ns", time->mean_ns)
      .add("stddev_ns", time->stddev_ns)
      .nest("interval_ns", json_pair(time->interval_ns))
      .add("low_outliers", time->low_outliers)
      .add("high_outliers", time->high_outliers)
      .text();
}

std::string summary_of(const BenchmarkResult& result) {
  JsonObject parameters;
  for (const auto& [name, value] : result.parameters) parameters.add(name, value);
  JsonObject object;
  object.add("name", result.name)
      .nest("parameters", parameters.text())
      .add("status", text(to_string(result.status)))
      .add("message", unless_empty(result.message))
      .add("samples", result.samples)
      .add("evaluations_per_sample", result.evaluations_per_sample)
      .add("warmup_evaluations", result.warmup_evaluations)
      .add("cold_cache", result.cold_cache)
      .nest("device_time", statistics_of(result.device_time))
      .nest("wall_time", statistics_of(result.wall_time))
      .nest("host_time", statistics_of(result.host_time))
      .nest("kernels", json_array(result.kernels, [](const KernelTimings& kernel) {
              return head_of(kernel)
                  .nest("time", statistics_of(kernel.time))
                  .nest("counters", json_of(kernel.counters))
                  .text();
            }));
  for (const auto& [key, member] : rates) {
    const std::optional<Rate>& rate = result.*member;
    object.nest(
        key, rate
                 ? JsonObject().add("at_min", rate->at_min).add("at_median", rate->at_median).text()
                 : "null");
  }
  return add_counts(object, result)
      .nest("roofline", json_of(result.roofline))
      .nest("counters", json_of(result.counters))
      .nest("devices", json_devices(result.devices))
      .nest("diagnostics", json_diagnostics(result.diagnostics))
      .text();
}

std::string context_of(std::span<const BenchmarkResult> results, const char* version) {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 256> date{};
  std::strftime(date.data(), date.size(), "%Y-%m-%dT%H:%M:%S+00:00", gmtime_r(&now, &parts));
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);

  JsonObject context;
  context.add("date", text(date.data()))
      .add("host_name", text(host.data()))
      .add("executable", text(program_invocation_name))
      .add("num_cpus", std::int64_t{sysconf(_SC_NPROCESSORS_ONLN)})
      .nest("caches", "[]")
      .add("json_schema_version", Count{1})
      .add("gpuprof_version", text(version));
  // Text, as Google Benchmark's own additions to the context are.
  const auto found =
      std::ranges::find_if(results, [](const auto& result) { return !result.devices.empty(); });
  if (found != results.end())
    context.add("device", found->devices.front().name).add("driver", found->devices.front().driver);
  return context.text();
}

}  // namespace

std::vector<BenchmarkResult> named_apart(std::vector<BenchmarkResult> results) {
  std::map<std::string, int> uses;
  for (BenchmarkResult& result : results) {
    while (const int earlier = uses[result.name]++)
      result.name += " #" + std::to_string(earlier + 1);
  }
  return results;
}

std::string json_of(std::span<const BenchmarkResult> results, const char* version) {
  std::vector<std::string> rows;
  std::map<std::string, std::pair<Count, Count>> families;  // each one's index and size
  for (const BenchmarkResult& result : results) {
    auto& [family, instances] =
        families.try_emplace(result.name.substr(0, result.name.find('/')), families.size(), 0)
            .first->second;
    Rows(result, family, instances++).add_to(rows);
  }
  return std::string("{\"context\": ").append(context_of(results, version)) +
         ",\n \"benchmarks\": " + json_array(rows, std::identity{}, 2) + ",\n \"gpuprof\": " +
         JsonObject()
             .add("schema", schema)
             .nest("results", json_array(results, summary_of, 2))
             .text() +
         "}\n";
}

}  // namespace gpuprof::bench
