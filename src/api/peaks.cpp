#include <gpuprof/gpuprof.hpp>

#include "api/recorder.hpp"
#include "base/escape.hpp"
#include "bench/ceiling_search.hpp"
#include "core/device/ceilings.hpp"
#include "report/render/json.hpp"
#include "report/render/table.hpp"
#include "report/views/notes.hpp"

namespace gpuprof {
namespace {

using namespace report;

std::string id_of(const Device& device) {
  return device.backend + ":" + std::to_string(device.index);
}

void measure(DevicePeaks& result) {
  Device& device = result.device;
  const auto diagnose = [&](const char* code, Severity severity, std::string message,
                            const char* fix) {
    result.diagnostics.push_back({code, severity, device.backend, std::move(message), fix});
  };
  constexpr const char* supply = "Supply the data sheet's, as in `gpuprof peaks --set dram=3.2T`.";
  core::Probes probes;
  try {
    if (const core::DeviceServices* devices = api::recorder().devices_of(device.backend))
      probes = devices->make_probes(device.index);
    if (probes.all.empty()) throw Error("its backend has no kernels for that");
  } catch (const Error& error) {
    return diagnose("peaks_failed", Severity::warning,
                    std::string("The ceilings cannot be measured: ") + error.what() + ".", supply);
  }
  const bench::CeilingSearch found = bench::search_ceilings(probes.all);
  for (const Ceiling& one : found.measured)
    core::ceiling_of(device.ceilings, one.resource).measured = one.measured;
  result.measured_now = !found.measured.empty();
  for (const auto& [resource, cause] : found.failures) {
    diagnose(
        "peaks_failed", Severity::warning,
        std::string("The ") + to_string(resource) + " ceiling cannot be measured: " + cause + ".",
        supply);
  }
  for (const Resource resource : found.unsteady) {
    diagnose("peaks_unsteady", Severity::warning,
             std::string("The ") + to_string(resource) + " rate varied widely, and may be too low.",
             "Measure again with --refresh while nothing else uses the device.");
  }
  for (const std::string& caveat : probes.caveats)
    diagnose("peaks_limited", Severity::info, caveat, supply);
}

DevicePeaks peaks_of(const Device& device, const PeakOptions& options) {
  DevicePeaks result{core::with_cached_ceilings(device)};
  std::vector<Ceiling>& ceilings = result.device.ceilings;
  const bool cached =
      std::ranges::any_of(ceilings, [](const Ceiling& one) { return one.measured.has_value(); });
  if (options.refresh || (!cached && options.supplied.empty())) measure(result);
  for (const auto& [resource, rate] : options.supplied)
    core::ceiling_of(ceilings, resource).supplied = rate;
  ceilings = core::valid_ceilings(ceilings);  // which takes out a rate of 0
  try {
    if (result.measured_now || !options.supplied.empty()) core::cache_ceilings(result.device);
  } catch (const Error& error) {
    result.diagnostics.push_back(
        {"peaks_not_cached", Severity::warning, device.backend,
         std::string("Captures will lack these ceilings: ") + error.what() + ".",
         "Set GPUPROF_PEAKS_DIR to a folder that can be written."});
  }
  return result;
}

void write_ceiling(JsonWriter& json, const Ceiling& ceiling) {
  json.begin_object()
      .member("resource", to_string(ceiling.resource))
      .member("per_second", ceiling.per_second())
      .member("supplied", ceiling.supplied)
      .member("measured", ceiling.measured)
      .member("theoretical", ceiling.theoretical)
      .end();
}

}  // namespace

Peaks peaks(const PeakOptions& options) {
  for (const auto& [resource, rate] : options.supplied) {
    if ((rate != 0 && !core::is_rate(rate)) || resource > core::resources.back())
      throw Error("a supplied ceiling must be from 1 to 1e30 FLOPs or bytes a second, or 0");
  }
  if (profiling()) throw Error("a window is open: call profile_stop before measuring peaks");
  std::vector<Device> chosen;
  std::string known;
  // This includes backends that cannot trace, since the probes need no tracing.
  for (const BackendInfo& backend :
       api::inspect_backends(options.device.substr(0, options.device.find(':')))) {
    for (const Device& device : backend.devices) {
      known.append(known.empty() ? "" : ", ").append(id_of(device));
      if (core::is_chosen(device, options.device)) chosen.push_back(device);
    }
  }
  if (known.empty()) throw Error("there is no device to measure: `gpuprof doctor` says why");
  if (chosen.empty())
    throw Error("there is no device " + json_string(options.device) + ": choose from " + known);
  Peaks found;
  for (const Device& device : chosen) found.devices.push_back(peaks_of(device, options));
  return found;
}

std::string Peaks::text() const {
  std::string text;
  for (const auto& [device, measured_now, diagnostics] : devices) {
    text.append(text.empty() ? "" : "\n")
        .append(printable(id_of(device) + ", " + device_text(device)))
        .append(measured_now || device.ceilings.empty() ? "\n" : ", not measured again\n");
    Grid grid{{"Resource", "Measured", "Theoretical", "Of that", "Supplied"}};
    for (const Ceiling& one : device.ceilings) {
      const auto rate = [&](std::optional<double> value) {
        return value ? rate_text(value, one.resource) : "";
      };
      grid.push_back(
          {to_string(one.resource), rate(one.measured), rate(one.theoretical),
           one.measured && one.theoretical ? share_text(*one.measured / *one.theoretical) : "",
           rate(one.supplied)});
    }
    if (grid.size() > 1) text += aligned(grid, "lrrrr", 2);
    for (const Diagnostic& diagnostic : diagnostics)
      text.append("  ").append(printable(describe(diagnostic))).append("\n");
  }
  return text;
}

std::string Peaks::json() const {
  const auto write_device = [](JsonWriter& json, const DevicePeaks& found) {
    json.begin_object()
        .member("backend", found.device.backend)
        .member("index", found.device.index)
        .member("name", found.device.name)
        .member("driver", found.device.driver)
        .member("measured_now", found.measured_now)
        .array("ceilings", found.device.ceilings, 2, write_ceiling)
        .member("diagnostics", found.diagnostics)
        .end();
  };
  JsonWriter json;
  json.begin_object().member("schema", 1).array("devices", devices, 1, write_device);
  return json.end_document().take();
}

std::ostream& operator<<(std::ostream& out, const Peaks& peaks) {
  write_bytes(out, peaks.text());
  return out;
}

}  // namespace gpuprof
