// What a device can do and count: `gpuprof peaks` and `gpuprof run --query-metrics`.
#include <gpuprof/gpuprof.hpp>

#include <algorithm>

#include "cli/commands.hpp"
#include "options/parsing.hpp"
#include "report/render/json.hpp"
#include "report/render/table.hpp"

namespace gpuprof::cli {

int print_peaks(const PeaksRequest& request, std::ostream& out) {
  PeakOptions options{request.device, request.refresh};
  for (const std::string& text : request.supplied) {
    const SuppliedCeiling ceiling = options::parse_ceiling(text);
    if (!ceiling.device.empty()) throw Error("choose the device for --set with --device");
    options.supplied.emplace_back(ceiling.resource, ceiling.per_second);
  }
  const Peaks found = peaks(options);
  out << (request.format == "json" ? found.json() : found.text());
  const auto failed = [&](const DevicePeaks& one) {
    return std::ranges::count(one.diagnostics, "peaks_not_cached", &Diagnostic::code) != 0 ||
           (one.device.ceilings.empty() && options.supplied.empty());
  };
  return std::ranges::all_of(found.devices, failed) ? bad_usage_or_input : 0;
}

void print_metrics(const std::string& chip, Format format, std::ostream& out) {
  const std::vector<Metric> all = metrics(chip);
  if (format == Format::json) {
    const auto write_metric = [](JsonWriter& json, const Metric& metric) {
      json.begin_object()
          .member("name", metric.name)
          .member("description", metric.description)
          .member("unit", report::unless_empty(metric.unit))
          .member("members", metric.members)
          .member("passes", metric.passes)
          .end();
    };
    JsonWriter json;
    json.begin_object().member("schema", 1).array("metrics", all, 1, write_metric);
    out << json.end_document().take();
    return;
  }
  report::Grid sets{{"Set", "Passes", "Description"}};
  report::Grid singles{{"Metric", "Description"}};
  for (const Metric& metric : all) {
    if (metric.members.empty()) {
      singles.push_back({metric.name, metric.description});
    } else {
      sets.push_back({metric.name, report::count_text(metric.passes), metric.description});
    }
  }
  out << report::aligned(sets, "lrl") << '\n' << report::aligned(singles, "ll");
}

}  // namespace gpuprof::cli
