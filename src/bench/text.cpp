#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "analysis/counters/analyses.hpp"
#include "base/escape.hpp"
#include "bench/runner.hpp"
#include "report/render/table.hpp"
#include "report/views/launch_tables.hpp"
#include "report/views/notes.hpp"

const char* gpuprof::to_string(BenchmarkResult::Status status) noexcept {
  using Is = BenchmarkResult::Status;
  switch (status) {
    case Is::ok: return "ok";
    case Is::skipped: return "skipped";
    case Is::not_started: return "not_started";
    case Is::threw: return "threw";
    case Is::nothing_launched: return "nothing_launched";
    case Is::timed_out: return "timed_out";
    case Is::incomplete: return "incomplete";
  }
  return "unknown";
}

namespace gpuprof::bench {
namespace {

using namespace report;

struct RateColumn {
  const char* title;
  const char* unit;
  std::optional<Rate> BenchmarkResult::*rate;
};
constexpr std::array rate_columns{
    RateColumn{"FLOPs", "FLOP/s", &BenchmarkResult::flops_per_second},
    RateColumn{"Bytes", "B/s", &BenchmarkResult::bytes_per_second},
    RateColumn{"Items", "item/s", &BenchmarkResult::items_per_second}};

std::vector<std::string> row_of(const Timings& time, std::string calls, std::string name) {
  return {time_text(time.min_ns) + " … " + time_text(time.max_ns),
          time_text(time.median_ns),
          time.interval_ns
              ? time_text(time.interval_ns->first) + " … " + time_text(time.interval_ns->second)
              : "-",
          time_text(time.mean_ns) + " ± " + time_text(time.stddev_ns),
          std::to_string(time.low_outliers + time.high_outliers),
          std::move(calls),
          std::move(name)};
}

/// Two lines of bars and one of labels. Far outliers would squeeze the rest into one bar, so they
/// share the last.
std::string histogram_of(const Timings& time) {
  constexpr std::size_t bins = 60;
  constexpr std::array<std::string_view, 9> bars{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const double low = time.min_ns;
  const double high = std::min(
      time.max_ns, time.p75_ns + std::max(3 * (time.p75_ns - time.p25_ns), 0.002 * time.median_ns));
  if (!(high > low)) return {};

  std::array<double, bins> counts{};
  for (const double sample : time.samples_ns)
    ++counts[static_cast<std::size_t>(
        std::clamp((sample - low) / (high - low) * bins, 0.0, bins - 1.0))];
  const double tallest = std::max(*std::ranges::max_element(counts), 1.0);
  std::string text;
  for (const double floor : {8.0, 0.0}) {
    text += "  ";
    for (const double count : counts)
      text += bars[static_cast<std::size_t>(
          std::clamp(std::ceil(16 * count / tallest) - floor, 0.0, 8.0))];
    text.erase(text.find_last_not_of(' ') + 1).push_back('\n');
  }
  const std::string left = time_text(low);
  const std::string title = "device time";
  const std::string right = time_text(high) + (high < time.max_ns ? " and up" : "");
  const std::size_t room = bins - std::min(bins, left.size() + title.size() + right.size());
  return text + "  " + left + std::string(room / 2, ' ') + title +
         std::string(room - room / 2, ' ') + right + "\n";
}

std::string devices_of(const std::vector<Device>& devices) {
  std::string text;
  for (const Device& device : devices)
    text.append(text.empty() ? "" : " and ").append(device_text(device));
  return printable(text);
}

std::string counts_of(const BenchmarkResult& result) {
  return "Each evaluation: " + counted(result.launches, "launch", "launches") + ", " +
         bytes_text(result.copied_bytes) + " copied, " +
         counted(result.synchronisations, "synchronisation") + ", " +
         counted(result.allocations, "device allocation") +
         (result.allocations > 0 ? " of " + bytes_text(result.allocated_bytes) + " in all" : "") +
         ".\n";
}

/// Such as "61.5% of dram". Empty without a ceiling.
std::string share_of_peak(const BenchmarkResult& result) {
  const std::optional<RooflinePoint>& point = result.roofline;
  if (!point || !point->roof) return {};
  return (point->missing.empty() ? "" : "≥") + share_text(point->share) + " of " +
         to_string(*point->roof);
}

const char* why_above_roof(const RooflinePoint& point) {
  if (point.share <= counters::above_roof) return "";
  if (is_memory(*point.roof)) return " Its data may fit in a cache.";
  return point.declared
             ? " Check its FLOPs and their precision, which is `tensor` for tensor cores."
             : "";
}

std::string peak_share_of(const BenchmarkResult& result) {
  const std::optional<RooflinePoint>& point = result.roofline;
  if (!point) return {};
  if (!point->roof) return "  For the share of the device's peak, run `gpuprof peaks` once.\n";
  return "  " + share_of_peak(result) + ", whose ceiling is " +
         rate_text(point->demand(*point->roof)->ceiling, *point->roof) + ", by " +
         (point->declared ? "declared" : "measured") + " figures." + why_above_roof(*point) + "\n";
}

std::string counters_of(const BenchmarkResult& result) {
  Grid grid{{"Value", "Counter", "Over"}};
  const auto add = [&](const auto& counters, const std::string& over) {
    for (const auto& [name, value] : counters)
      grid.push_back({value ? value_text(value) : "unavailable", name, over});
  };
  add(result.counters, "an evaluation");
  if (result.counters.empty()) {
    for (const KernelTimings& kernel : result.kernels)
      add(kernel.counters, "a call of " + shortened(kernel.name));
  }
  return grid.size() > 1 ? aligned(grid, "rll", 2) : "";
}

bool has_times(const BenchmarkResult& result) {
  return result && result.device_time && result.wall_time && result.host_time;
}

std::string failure_of(const BenchmarkResult& result) {
  std::string status = to_string(result.status);
  std::ranges::replace(status, '_', ' ');
  return printable(result.name + ": " + status + ". " + result.message) + "\n";
}

/// Whether all have the same parameters, and differ in nothing else.
bool is_one_sweep(std::span<const BenchmarkResult> results) {
  const auto heading = [](const BenchmarkResult& result) {
    std::vector<std::string> parts;
    std::size_t suffix = 0;
    for (const auto& [name, value] : result.parameters) {
      parts.push_back(name);
      suffix += name.size() + value.size() + 2;
    }
    parts.push_back(
        result.name.substr(0, result.name.size() - std::min(suffix, result.name.size())));
    return parts;
  };
  return !results.front().parameters.empty() &&
         std::ranges::all_of(results, [&](const auto& result) {
           return heading(result) == heading(results.front());
         });
}

std::vector<std::string> figures_of(const BenchmarkResult& result) {
  std::vector<std::string> cells(6, "-");
  if (has_times(result)) {
    const Timings& time = *result.device_time;
    cells = {
        time_text(time.median_ns),
        "-",
        time_text(time.min_ns),
        time_text(result.wall_time->median_ns),
        count_text(result.launches),
        std::to_string(result.samples) + " × " + std::to_string(result.evaluations_per_sample)};
    if (time.interval_ns && time.median_ns > 0)
      cells[1] =
          with_decimals(50 * (time.interval_ns->second - time.interval_ns->first) / time.median_ns,
                        2) +
          "%";
  }
  for (const RateColumn& column : rate_columns) {
    const std::optional<Rate>& rate = result.*column.rate;
    cells.push_back(rate ? rate_text(rate->at_median, column.unit) : "");
  }
  cells.push_back(share_of_peak(result));
  std::string notes = result ? "" : to_string(result.status);
  for (const Diagnostic& diagnostic : result.diagnostics)
    notes.append(notes.empty() ? "" : ", ").append(diagnostic.code);
  cells.push_back(notes);
  return cells;
}

}  // namespace

std::string text_of(const BenchmarkResult& result) {
  std::string text = failure_of(result);
  if (has_times(result)) {
    text = printable(result.name) + ": " + counted(result.samples, "sample") + " of " +
           counted(result.evaluations_per_sample, "evaluation") +
           (result.cold_cache ? " with a cold cache" : "") + ", on " + devices_of(result.devices) +
           "\n";
    Grid grid{{"Min … Max", "Median", "95% interval", "Mean ± σ", "Outliers", "Calls", "Name"},
              row_of(*result.device_time, "", "device time"),
              row_of(*result.wall_time, "", "wall time"),
              row_of(*result.host_time, "", "host time")};
    for (const KernelTimings& kernel : result.kernels)
      grid.push_back(row_of(kernel.time, count_text(kernel.calls), kernel.name));
    text += aligned(grid, "rrrrrrl", 2) + histogram_of(*result.device_time);
    for (const RateColumn& column : rate_columns) {
      if (const std::optional<Rate>& rate = result.*column.rate) {
        text.append("  ")
            .append(rate_text(rate->at_median, column.unit))
            .append(" at the median, ");
        text.append(rate_text(rate->at_min, column.unit)).append(" at the minimum.\n");
      }
    }
    text += peak_share_of(result) + counters_of(result);
    text.append("  ").append(counts_of(result));
  }
  for (const Diagnostic& diagnostic : result.diagnostics)
    text.append("  ").append(printable(describe(diagnostic))).append("\n");
  return text;
}

std::string table_of(std::span<const BenchmarkResult> results) {
  if (results.empty()) return "There are no results.\n";
  const bool sweep = is_one_sweep(results);
  const auto labels = [&](const BenchmarkResult& result, bool titles) {
    std::vector<std::string> cells;
    for (const auto& [name, value] : result.parameters) cells.push_back(titles ? name : value);
    return sweep ? cells : std::vector{titles ? "Benchmark" : result.name};
  };
  Grid grid{labels(results.front(), true)};
  const std::string sides = std::string(grid.front().size(), 'l') + "rrrrrrrrrrl";
  grid.front().insert(grid.front().end(),
                      {"Median", "±", "Min", "Wall", "Launches", "Samples", rate_columns[0].title,
                       rate_columns[1].title, rate_columns[2].title, "Peak", "Notes"});

  std::vector<Device> devices;
  std::map<std::string, std::string> explained;  // the first of each code
  std::string failures;
  for (const BenchmarkResult& result : results) {
    std::ranges::move(figures_of(result),
                      std::back_inserter(grid.emplace_back(labels(result, false))));
    if (!result) failures += failure_of(result);
    for (const Diagnostic& diagnostic : result.diagnostics)
      explained.try_emplace(diagnostic.code,
                            printable(result.name + ": " + describe(diagnostic)) + "\n");
    for (const Device& device : result.devices) {
      if (std::ranges::count(devices, device_text(device), device_text) == 0)
        devices.push_back(device);
    }
  }
  std::string text = aligned(grid, sides);
  if (!devices.empty())
    text.append("\nDevice time for each evaluation, on ").append(devices_of(devices)).append(".\n");
  text += failures;
  for (const auto& [code, line] : explained) text += line;
  return text;
}

}  // namespace gpuprof::bench
