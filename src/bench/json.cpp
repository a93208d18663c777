// Benchmark results as JSON: Google Benchmark's layout, with our own figures under "gpuprof".
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <map>

#include "analysis/aggregate/sample_stats.hpp"
#include "base/pattern.hpp"
#include "bench/runner.hpp"
#include "report/render/json.hpp"

namespace gpuprof::bench {
namespace {

using namespace report;
using Count = std::uint64_t;

constexpr Count schema = 1;
constexpr std::array rates{std::pair("flops_per_second", &BenchmarkResult::flops_per_second),
                           std::pair("bytes_per_second", &BenchmarkResult::bytes_per_second),
                           std::pair("items_per_second", &BenchmarkResult::items_per_second)};

JsonWriter& write_counts(JsonWriter& json, const BenchmarkResult& result) {
  return json.member("launches", result.launches)
      .member("copied_bytes", result.copied_bytes)
      .member("synchronisations", result.synchronisations)
      .member("allocations", result.allocations)
      .member("allocated_bytes", result.allocated_bytes);
}

void write_roofline(JsonWriter& json, const RooflinePoint& point) {
  json.begin_object()
      .member("source", point.declared ? "declared" : "measured")
      .member("roof", unless_empty(point.roof ? to_string(*point.roof) : ""))
      .member("share", point.share)
      .member("missing", point.missing)
      .end();
}

JsonWriter& begin_kernel(JsonWriter& json, const KernelTimings& kernel) {
  return json.begin_object()
      .member("name", kernel.name)
      .member("kind", to_string(kernel.kind))
      .member("calls", kernel.calls);
}

/// The rows of one result in Google Benchmark's list.
class Rows {
 public:
  Rows(JsonWriter& json, const BenchmarkResult& result, Count family, Count instance)
      : json_(json), result_(result), family_(family), instance_(instance) {
    if (result && result.device_time && result.wall_time && result.host_time) {
      count_ = std::min(
          {std::max<Count>(result.repetitions, 1), Count{result.device_time->samples_ns.size()},
           Count{result.wall_time->samples_ns.size()}, Count{result.host_time->samples_ns.size()}});
    }
  }

  void write() {
    if (count_ == 0) return write_failure();
    std::vector<double> device;
    std::vector<double> host;
    for (Count index = 0; index < count_; ++index) {
      device.push_back(analysis::median_of(part(*result_.device_time, index)));
      host.push_back(analysis::median_of(part(*result_.host_time, index)));
      write_repetition(index, device.back(), host.back());
    }
    if (count_ == 1) return;
    const Timings real = analysis::describe(device);
    const Timings cpu = analysis::describe(host);
    const auto variation = [](const Timings& time) {
      return time.mean_ns > 0 ? *time.stddev_ns / time.mean_ns : 0;
    };
    write_aggregate("mean", "time", real.mean_ns, cpu.mean_ns);
    write_aggregate("median", "time", real.median_ns, cpu.median_ns);
    write_aggregate("stddev", "time", *real.stddev_ns, *cpu.stddev_ns);
    write_aggregate("cv", "percentage", variation(real), variation(cpu));
  }

 private:
  std::vector<double> part(const Timings& time, Count index) const {
    const auto edge = [&](Count at) {
      return time.samples_ns.begin() +
             static_cast<std::ptrdiff_t>(time.samples_ns.size() * at / count_);
    };
    return {edge(index), edge(index + 1)};
  }

  JsonWriter& begin_row(const std::string& name, const char* type) {
    return json_.new_line(2)
        .begin_object()
        .member("name", name)
        .member("family_index", family_)
        .member("per_family_instance_index", instance_)
        .member("run_name", result_.name)
        .member("run_type", type)
        .member("repetitions", std::max<Count>(count_, 1))
        .member("threads", 1);
  }

  /// Always in nanoseconds: compare.py drops a row whose unit has changed.
  JsonWriter& write_times(Count iterations, double real, double cpu) {
    return json_.member("iterations", iterations)
        .member("real_time", real)
        .member("cpu_time", cpu)
        .member("time_unit", "ns");
  }

  /// Its times are 0, as in Google Benchmark's own files, since compare.py fails without a number.
  void write_failure() {
    const bool skipped = result_.status == BenchmarkResult::Status::skipped;
    begin_row(result_.name, "iteration")
        .member("repetition_index", 0)
        .member(skipped ? "skipped" : "error_occurred", true)
        .member(skipped ? "skip_message" : "error_message", result_.message);
    write_times(0, 0, 0).end();
  }

  void write_aggregate(const char* name, const char* unit, double real, double cpu) {
    begin_row(result_.name + "_" + name, "aggregate")
        .member("aggregate_name", name)
        .member("aggregate_unit", unit);
    write_times(count_, real, cpu).end();
  }

  void write_repetition(Count index, double device_ns, double host_ns) {
    begin_row(result_.name, "iteration").member("repetition_index", index);
    write_times(part(*result_.device_time, index).size() * result_.evaluations_per_sample,
                device_ns, host_ns)
        .member("wall_time", analysis::median_of(part(*result_.wall_time, index)));
    for (const auto& [key, member] : rates) {
      if (const std::optional<Rate>& rate = result_.*member)
        json_.member(key, rate->at_median * result_.device_time->median_ns / device_ns);
    }
    const auto of_cores = [&](auto CoreTime::*figure) {
      return result_.core_time ? std::optional((*result_.core_time).*figure) : std::nullopt;
    };
    const auto write_kernel = [&](JsonWriter& json, const KernelTimings& kernel) {
      begin_kernel(json, kernel).member("samples_ns", part(kernel.time, index)).end();
    };
    write_counts(json_.key("gpuprof").begin_object().member("schema", schema), result_)
        .member("core_ran_ns", of_cores(&CoreTime::ran_ns))
        .member("core_waited_ns", of_cores(&CoreTime::waited_ns))
        .member("needs_cores", of_cores(&CoreTime::needs_cores))
        .member("uneven_launches", result_.unevenness.launches)
        .member("uneven_copied_bytes", result_.unevenness.copied_bytes)
        .member("uneven_synchronisations", result_.unevenness.synchronisations)
        .member("devices", result_.devices)
        .member("device_samples_ns", part(*result_.device_time, index))
        .member("wall_samples_ns", part(*result_.wall_time, index))
        .member("host_samples_ns", part(*result_.host_time, index))
        .array("kernels", result_.kernels, 0, write_kernel)
        .end()
        .end();
  }

  JsonWriter& json_;
  const BenchmarkResult& result_;
  Count family_;
  Count instance_;
  Count count_ = 0;
};

void write_statistics(JsonWriter& json, const Timings& time) {
  json.begin_object()
      .member("min_ns", time.min_ns)
      .member("p25_ns", time.p25_ns)
      .member("median_ns", time.median_ns)
      .member("p75_ns", time.p75_ns)
      .member("max_ns", time.max_ns)
      .member("mean_ns", time.mean_ns)
      .member("stddev_ns", time.stddev_ns)
      .member("interval_ns", time.interval_ns)
      .member("low_outliers", time.low_outliers)
      .member("high_outliers", time.high_outliers)
      .end();
}

void write_kernel_summary(JsonWriter& json, const KernelTimings& kernel) {
  write_statistics(begin_kernel(json, kernel).key("time"), kernel.time);
  json.member("counters", kernel.counters).end();
}

void write_rate(JsonWriter& json, const Rate& rate) {
  json.begin_object().member("at_min", rate.at_min).member("at_median", rate.at_median).end();
}

void write_summary(JsonWriter& json, const BenchmarkResult& result) {
  json.begin_object().member("name", result.name).key("parameters").begin_object();
  for (const auto& [name, value] : result.parameters) json.member(name, value);
  json.end()
      .member("status", to_string(result.status))
      .member("message", unless_empty(result.message))
      .member("samples", result.samples)
      .member("evaluations_per_sample", result.evaluations_per_sample)
      .member("warmup_evaluations", result.warmup_evaluations)
      .member("cold_cache", result.cold_cache)
      .member("device_time", result.device_time, write_statistics)
      .member("wall_time", result.wall_time, write_statistics)
      .member("host_time", result.host_time, write_statistics)
      .array("kernels", result.kernels, 0, write_kernel_summary);
  for (const auto& [key, member] : rates) json.member(key, result.*member, write_rate);
  write_counts(json, result)
      .member("roofline", result.roofline, write_roofline)
      .member("counters", result.counters)
      .member("devices", result.devices)
      .member("diagnostics", result.diagnostics)
      .end();
}

/// The results' own entries, and then those of GPUPROF_COMMIT and GPUPROF_CONTEXT.
std::map<std::string, std::string> user_context(std::span<const BenchmarkResult> results) {
  std::map<std::string, std::string> context;
  for (const BenchmarkResult& result : results)
    context.insert(result.context.begin(), result.context.end());
  if (const char* commit = secure_getenv("GPUPROF_COMMIT"); commit != nullptr && *commit != 0)
    context.emplace("commit", commit);
  const char* entries = secure_getenv("GPUPROF_CONTEXT");
  for (const std::string& entry : listed_in(entries != nullptr ? entries : "")) {
    const std::size_t equals = entry.find('=');
    context.emplace(entry.substr(0, equals),
                    equals != std::string::npos ? entry.substr(equals + 1) : "");
  }
  // A key may not appear twice, and readers of the file rely on these.
  for (const char* taken : {"date", "host_name", "executable", "num_cpus", "caches",
                            "json_schema_version", "gpuprof_version", "device", "driver"}) {
    if (auto entry = context.extract(taken))
      context.emplace("user_" + entry.key(), std::move(entry.mapped()));
  }
  return context;
}

void write_context(JsonWriter& json, std::span<const BenchmarkResult> results,
                   const char* version) {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 256> date{};
  std::strftime(date.data(), date.size(), "%Y-%m-%dT%H:%M:%S+00:00", gmtime_r(&now, &parts));
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);

  json.begin_object()
      .member("date", date.data())
      .member("host_name", host.data())
      .member("executable", program_invocation_name)
      .member("num_cpus", sysconf(_SC_NPROCESSORS_ONLN))
      .member("caches", std::vector<int>())
      .member("json_schema_version", 1)
      .member("gpuprof_version", version);
  // These are strings, like the entries that Google Benchmark lets users add to the context.
  const auto found =
      std::ranges::find_if(results, [](const auto& result) { return !result.devices.empty(); });
  if (found != results.end())
    json.member("device", found->devices.front().name)
        .member("driver", found->devices.front().driver);
  for (const auto& [key, value] : user_context(results)) json.member(key, value);
  json.end();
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
  JsonWriter json;
  write_context(json.begin_object().key("context"), results, version);
  json.new_line(1).key("benchmarks").begin_array();
  std::map<std::string, std::pair<Count, Count>> families;  // each one's index and size
  for (const BenchmarkResult& result : results) {
    auto& [family, instances] =
        families.try_emplace(result.name.substr(0, result.name.find('/')), families.size(), 0)
            .first->second;
    Rows(json, result, family, instances++).write();
  }
  json.end().new_line(1).key("gpuprof").begin_object().member("schema", schema);
  return json.array("results", results, 2, write_summary).end().end_document().take();
}

}  // namespace gpuprof::bench
