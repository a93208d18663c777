#include "diff/run.hpp"

#ifdef GPUPROF_WITH_JSON

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "base/decimal.hpp"
#include "base/escape.hpp"

namespace gpuprof::diffing {
namespace {

using Json = nlohmann::json;

constexpr int max_depth = 64;
constexpr double max_figure = 1e18;

/// Google Benchmark writes NaN and Infinity, which are not JSON. Texts of the same length take
/// their place, so that an error's column stays right. The nesting is checked on the same pass.
void prepare_text(std::string& text) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    if (byte == '"') {
      while (++at < text.size() && text[at] != '"') at += text[at] == '\\' ? 1 : 0;
    } else if (byte == '[' || byte == '{') {
      if (++depth > max_depth) throw Error("it is nested more than 64 deep");
    } else if (byte == ']' || byte == '}') {
      --depth;
    } else if (byte == 'N' || byte == 'I' || byte == '-') {
      for (const std::string_view word : {"NaN", "-NaN", "Infinity", "-Infinity"}) {
        if (text.compare(at, word.size(), word) != 0) continue;
        text[at] = text[at + word.size() - 1] = '"';
        at += word.size() - 1;
        break;
      }
    }
  }
}

/// Null if it is absent or null.
const Json* member(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() && !found->is_null() ? &*found : nullptr;
}

[[noreturn]] void refuse(const char* key, const char* wanted) {
  throw Error(json_string(key) + " is not " + wanted);
}

double figure(const Json& value, const char* key) {
  if (!value.is_number() || value.get<double>() < 0 || value.get<double>() > max_figure)
    refuse(key, "a number from 0 to 1e18");
  return value.get<double>();
}

std::optional<double> number(const Json& object, const char* key) {
  const Json* value = member(object, key);
  return value != nullptr ? std::optional(figure(*value, key)) : std::nullopt;
}

std::string text(const Json& object, const char* key) {
  const Json* value = member(object, key);
  if (value != nullptr && !value->is_string()) refuse(key, "text");
  return value != nullptr ? value->get<std::string>() : "";
}

std::optional<bool> flag(const Json& object, const char* key) {
  const Json* value = member(object, key);
  if (value != nullptr && !value->is_boolean()) refuse(key, "true or false");
  return value != nullptr ? std::optional(value->get<bool>()) : std::nullopt;
}

const Json& list(const Json& object, const char* key) {
  static const Json none = Json::array();
  const Json* value = member(object, key);
  if (value != nullptr && !value->is_array()) refuse(key, "a list");
  return value != nullptr ? *value : none;
}

Timings samples(const Json& object, const char* key) {
  Timings time;
  for (const Json& sample : list(object, key)) time.samples_ns.push_back(figure(sample, key));
  return time;
}

double time_ns(const Json& row, const char* key) {
  static const std::map<std::string, double> units{
      {"", 1}, {"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
  const auto unit = units.find(text(row, "time_unit"));
  if (unit == units.end()) refuse("time_unit", "ns, us, ms or s");
  const std::optional<double> time = number(row, key);
  if (!time || *time * unit->second > max_figure) refuse(key, "a time");
  return *time * unit->second;
}

void read_counts(const Json& object, BenchmarkResult& result) {
  result.launches = number(object, "launches");
  result.copied_bytes = number(object, "copied_bytes");
  result.synchronisations = number(object, "synchronisations");
  result.unevenness = {number(object, "uneven_launches").value_or(0),
                       number(object, "uneven_copied_bytes").value_or(0),
                       number(object, "uneven_synchronisations").value_or(0)};
  if (const auto ran = number(object, "core_ran_ns")) {
    // Google Benchmark's counters can only be numbers, so this may be 0 or 1 as well as a boolean.
    const Json* needs = member(object, "needs_cores");
    result.core_time = {*ran, number(object, "core_waited_ns").value_or(0),
                        needs == nullptr || (*needs != false && *needs != 0)};
  }
}

void read_ours(const Json& ours, BenchmarkResult& result) {
  if (number(ours, "schema") != 1)
    throw Error("it is from a newer gpuprof, or its \"schema\" is damaged");
  result.device_time = samples(ours, "device_samples_ns");
  result.host_time = samples(ours, "host_samples_ns");
  read_counts(ours, result);
  for (const Json& kernel : list(ours, "kernels")) {
    result.kernels.push_back(
        {text(kernel, "name"),
         text(kernel, "kind") == "kernel" ? ActivityKind::kernel : ActivityKind::other,
         number(kernel, "calls").value_or(0), samples(kernel, "samples_ns")});
  }
  for (const Json& device : list(ours, "devices")) {
    result.devices.push_back({.backend = text(device, "backend"),
                              .name = text(device, "name"),
                              .driver = text(device, "driver"),
                              .is_cpu = flag(device, "is_cpu")});
  }
}

/// The label that google_benchmark.hpp sets: "GPU: name; driver".
std::optional<Device> device_in(const std::string& label) {
  const std::size_t end = label.find("; ");
  if (end == std::string::npos || !(label.starts_with("GPU: ") || label.starts_with("CPU: ")))
    return std::nullopt;
  return Device{
      .name = label.substr(5, end - 5), .driver = label.substr(end + 2), .is_cpu = label[0] == 'C'};
}

/// Under google_benchmark.hpp, cpu_time includes the profiler's own work.
std::optional<double> host_time_in(const Json& row) {
  if (member(row, "device_median_ns") != nullptr) return number(row, "host_median_ns");
  const Json* time = member(row, "cpu_time");
  return time != nullptr && time->is_number() && *time >= 0
             ? std::optional(time_ns(row, "cpu_time"))
             : std::nullopt;
}

/// Bounds on a median from the standard deviation of its repetitions, as range_of would give them
/// for a normal distribution.
Range range_from(double median, double deviation, double repetitions) {
  constexpr double to_quartile = 0.675;
  constexpr double to_bound_of_median = 3.23;  // at 99%, for one repetition
  const double reach =
      deviation * std::max(to_quartile, to_bound_of_median / std::sqrt(repetitions));
  return {median * median / std::max(median + reach, 1.0), median + reach};
}

class Reader {
 public:
  void add(const Json& row) {
    if (!row.is_object()) throw Error("it is not an object");
    if (text(row, "run_type") == "aggregate") {
      if (text(row, "aggregate_name") == "median") medians_.push_back(result_of(row, "run_name"));
      if (text(row, "aggregate_name") == "stddev") note_deviation(row);
      return;
    }
    const BenchmarkResult& result = results_.emplace_back(result_of(row, "name"));
    Quartiles& known = quartiles_[result.name];
    const std::optional<double> low = number(row, "device_p25_ns");
    const std::optional<double> high = number(row, "device_p75_ns");
    if (!low || !high) return;
    known.range = {std::min(known.range.low, *low), std::max(known.range.high, *high)};
    known.samples += static_cast<std::uint64_t>(number(row, "device_samples").value_or(0));
  }

  /// Reads the diagnostics in an entry of "gpuprof"."results".
  void add_diagnostics(const Json& summary) {
    BenchmarkResult& result = summaries_.emplace_back();
    result.name = text(summary, "name");
    for (const Json& diagnostic : list(summary, "diagnostics")) {
      result.diagnostics.push_back({text(diagnostic, "code"), Severity::warning,
                                    text(diagnostic, "backend"), text(diagnostic, "message"),
                                    text(diagnostic, "fix")});
    }
  }

  Run finish() {
    // A file may hold aggregates alone.
    for (BenchmarkResult& median : medians_) {
      if (!quartiles_.contains(median.name)) results_.push_back(std::move(median));
    }
    Run run = run_of(results_);
    run.diagnostics = run_of(summaries_).diagnostics;
    for (Row& row : run.rows) {
      const auto known = quartiles_.find(row.name);
      if (known == quartiles_.end()) bound_by_deviation(row);
      if (known == quartiles_.end() || known->second.samples < min_for_quartiles || !row.median_ns)
        continue;
      row.samples = known->second.samples;
      row.quantiles_ns.clear();  // they are of the repetitions' medians, and not of those samples
      row.range = {std::min(known->second.range.low, *row.median_ns),
                   std::max(known->second.range.high, *row.median_ns)};
    }
    return run;
  }

 private:
  /// The quartiles and sample count that google_benchmark.hpp reports as counters.
  struct Quartiles {
    Range range{max_figure, 0};
    std::uint64_t samples = 0;
  };

  struct Deviation {
    double repetitions = 0;
    double device_ns = 0;
    std::optional<double> host_ns;
  };

  void note_deviation(const Json& row) {
    const char* key = member(row, "device_median_ns") != nullptr ? "device_median_ns" : "real_time";
    // Google Benchmark writes NaN for the deviation of too few repetitions.
    if (const Json* value = member(row, key); value == nullptr || !value->is_number()) return;
    deviations_[text(row, "run_name")] = {
        number(row, "repetitions").value_or(0),
        key == std::string_view("real_time") ? time_ns(row, key) : *number(row, key),
        host_time_in(row)};
  }

  void bound_by_deviation(Row& row) const {
    if (row.type == DiffRow::Type::benchmark) {
      // Its only sample is the file's aggregate.
      row.quantiles_ns.clear();
      for (Row& host : row.host) host.quantiles_ns.clear();
    }
    const auto found = deviations_.find(row.name);
    if (found == deviations_.end() || found->second.repetitions < min_samples) return;
    const Deviation& deviation = found->second;
    const auto bound = [&](Row& times, std::optional<double> ns) {
      if (!times.median_ns || !ns) return;
      times.samples = static_cast<std::uint64_t>(deviation.repetitions);
      times.range = range_from(*times.median_ns, *ns, deviation.repetitions);
    };
    bound(row, deviation.device_ns);
    for (Row& host : row.host) bound(host, deviation.host_ns);
  }

  static BenchmarkResult result_of(const Json& row, const char* name_key) {
    if (member(row, name_key) == nullptr) refuse(name_key, "there");
    BenchmarkResult result{.name = text(row, name_key),
                           .status = BenchmarkResult::Status::ok,
                           .samples = 1,
                           .evaluations_per_sample =
                               static_cast<std::uint64_t>(number(row, "iterations").value_or(1))};
    if (flag(row, "skipped").value_or(false)) {
      result.status = BenchmarkResult::Status::skipped;
    } else if (flag(row, "error_occurred").value_or(false)) {
      result.status = BenchmarkResult::Status::threw;
      result.message = text(row, "error_message");
    } else if (const Json* ours = member(row, "gpuprof")) {
      read_ours(*ours, result);
    } else if (const std::optional<double> adapted = number(row, "device_median_ns")) {
      result.device_time = {.samples_ns = {*adapted}};
      read_counts(row, result);
      if (auto device = device_in(text(row, "label"))) result.devices.push_back(std::move(*device));
    } else {
      result.device_time = {.samples_ns = {time_ns(row, "real_time")}};
    }
    if (const std::optional<double> host = host_time_in(row); host && result && !result.host_time)
      result.host_time = {.samples_ns = {*host}};
    return result;
  }

  std::vector<BenchmarkResult> results_;
  std::vector<BenchmarkResult> medians_;
  std::vector<BenchmarkResult> summaries_;
  std::map<std::string, Quartiles> quartiles_;
  std::map<std::string, Deviation> deviations_;
};

/// The value of one of an NVBench state's summaries, which is a number written as text.
std::optional<double> nvbench_summary(const Json& state, const std::string& tag) {
  for (const Json& summary : list(state, "summaries")) {
    if (text(summary, "tag") != tag) continue;
    for (const Json& entry : list(summary, "data")) {
      const Json* value = member(entry, "value");
      if (text(entry, "name") != "value" || value == nullptr) continue;
      return value->is_string() ? parse_real(value->get<std::string>()) : figure(*value, "value");
    }
  }
  return std::nullopt;
}

/// Adds each of an NVBench benchmark's states, as Google Benchmark's aggregates would describe it.
/// The mean stands in for the median, which older files lack.
void add_nvbench_states(const Json& benchmark, const Json& devices, Reader& reader) {
  for (const Json& state : list(benchmark, "states")) {
    const std::string name = text(benchmark, "name") + " " + text(state, "name");
    if (flag(state, "is_skipped").value_or(false)) {
      // NVBench also skips a state whose code threw.
      const std::string reason = text(state, "skip_reason");
      if (reason.starts_with("Unexpected error"))
        reader.add({{"name", name}, {"error_occurred", true}, {"error_message", reason}});
      continue;
    }
    Json row{{"run_name", name}, {"run_type", "aggregate"}};
    for (const Json& device : devices) {
      if (number(device, "id") == number(state, "device"))
        row["label"] = "GPU: " + text(device, "name") + "; ";
    }
    const auto add = [&](const char* aggregate, double seconds) {
      row["aggregate_name"] = aggregate;
      row["device_median_ns"] = seconds * 1e9;
      reader.add(row);
    };
    for (const auto& [measurement, clock] : {std::pair<std::string, const char*>("nv/cold/", "gpu"),
                                             {"nv/cpu_only/", "cpu"},
                                             {"nv/batch/", "gpu"}}) {
      const std::string time = measurement + "time/" + clock;
      const std::optional<double> mean = nvbench_summary(state, time + "/mean");
      if (!mean) continue;
      row["repetitions"] = nvbench_summary(state, measurement + "sample_size").value_or(0);
      add("median", *mean);
      if (const auto noise = nvbench_summary(state, time + "/stdev/relative"))
        add("stddev", *noise * *mean);
      break;
    }
    if (!row.contains("aggregate_name"))
      throw Error(json_string(name) + " has no mean time in NVBench's schema 1");
  }
}

Run read(const Json& document) {
  if (member(document, "benchmarks") == nullptr) {
    throw Error(
        member(document, "completeness") != nullptr
            ? "it is a report, which lacks the single calls. Compare the captures themselves"
            : "it has no \"benchmarks\", so it is not in Google Benchmark's schema or NVBench's");
  }
  Reader reader;
  std::size_t position = 0;
  for (const Json& row : list(document, "benchmarks")) {
    try {
      ++position;
      row.contains("states") ? add_nvbench_states(row, list(document, "devices"), reader)
                             : reader.add(row);
    } catch (const Error& error) {
      throw Error("in row " + std::to_string(position) + " of \"benchmarks\", " + error.what());
    }
  }
  if (const Json* ours = member(document, "gpuprof")) {
    for (const Json& summary : list(*ours, "results")) reader.add_diagnostics(summary);
  }
  return reader.finish();
}

}  // namespace

Run parse_benchmarks(std::string text, const std::string& name) {
  try {
    prepare_text(text);
    return read(Json::parse(text));
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();  // starts with nlohmann's error id, in brackets
    throw Error(name + " is not valid JSON: " + std::string(what.substr(what.find("] ") + 2, 300)));
  } catch (const Error& error) {
    throw Error(name + " cannot be compared: " + error.what());
  }
}

}  // namespace gpuprof::diffing

#else

gpuprof::diffing::Run gpuprof::diffing::parse_benchmarks(std::string, const std::string& name) {
  throw Error(name +
              " is JSON, and this gpuprof was built without a reader for it: install "
              "nlohmann-json3-dev, and configure with -DGPUPROF_JSON=ON");
}

#endif
