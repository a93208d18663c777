// What the C API says of this machine's devices.
#include <gpuprof/measure.h>
#include <gpuprof/gpuprof.hpp>
#include <gpuprof/self_test.hpp>

#include "api/c_results.hpp"
#include "api/columns.hpp"

namespace gpuprof::api {
namespace {

/// Something that is known of one device, such as a ceiling.
template <class Fact>
struct OfDevice : Fact {
  Device device;
};

template <class Fact>
ListTable<OfDevice<Fact>> table_by_device(std::string name, std::vector<OfDevice<Fact>> rows) {
  ListTable table(std::move(name), std::move(rows));
  table.column("backend", [](const auto& row) { return row.device.backend; })
      .column("device", [](const auto& row) { return row.device.index; });
  return table;
}

PeakOptions peak_options_in(const options::Values& values) {
  PeakOptions options{values.benchmark.device, values.refresh_peaks};
  for (const SuppliedCeiling& ceiling : values.report.ceilings) {
    if (!ceiling.device.empty())
      throw Error("choose the device for a ceiling with the option device");
    options.supplied.emplace_back(ceiling.resource, ceiling.per_second);
  }
  return options;
}

}  // namespace
}  // namespace gpuprof::api

gpuprof_result* gpuprof_peaks(const gpuprof_settings* settings) {
  using namespace gpuprof;
  return api::result_from([&](gpuprof_result& result) {
    const Peaks found = peaks(api::peak_options_in(api::values_of(settings)));
    std::vector<api::OfDevice<Ceiling>> ceilings;
    std::vector<Device> devices;
    std::vector<Diagnostic> diagnostics;
    for (const DevicePeaks& one : found.devices) {
      devices.push_back(one.device);
      for (const Ceiling& ceiling : one.device.ceilings) ceilings.push_back({ceiling, one.device});
      diagnostics.insert(diagnostics.end(), one.diagnostics.begin(), one.diagnostics.end());
    }
    result.add(api::table_by_device("ceilings", std::move(ceilings))
                   .column("resource", [](const Ceiling& one) { return to_string(one.resource); })
                   .column("per_second", &Ceiling::per_second)
                   .column("supplied", &Ceiling::supplied)
                   .column("measured", &Ceiling::measured)
                   .column("theoretical", &Ceiling::theoretical));
    result.add(api::devices_table("devices", std::move(devices)));
    result.add(api::diagnostics_table(std::move(diagnostics)));
    result.add_values({});
    result.texts = {{"table", [found] { return found.text(); }},
                    {"json", [found] { return found.json(); }}};
  });
}

gpuprof_result* gpuprof_backends() {
  using namespace gpuprof;
  return api::result_from([&](gpuprof_result& result) {
    const std::vector<BackendInfo> infos = backends();
    std::vector<Device> devices;
    std::vector<Diagnostic> diagnostics;
    for (const BackendInfo& info : infos) {
      devices.insert(devices.end(), info.devices.begin(), info.devices.end());
      diagnostics.insert(diagnostics.end(), info.diagnostics.begin(), info.diagnostics.end());
    }
    result.add(api::ListTable("backends", infos)
                   .column("name", &BackendInfo::name)
                   .column("available", &BackendInfo::available)
                   .column("version", &BackendInfo::version));
    result.add(api::devices_table("devices", std::move(devices)));
    result.add(api::diagnostics_table(std::move(diagnostics)));
    result.add_values({});
  });
}

gpuprof_table* gpuprof_self_test() {
  using namespace gpuprof;
  return api::guarded<gpuprof_table*>(nullptr, [] {
    std::vector<api::OfDevice<SelfTest::Check>> checks;
    for (const SelfTest& test : self_test()) {
      for (const SelfTest::Check& check : test.checks) checks.push_back({check, test.device});
    }
    return api::new_table(api::table_by_device("checks", std::move(checks))
                              .column("name", &SelfTest::Check::name)
                              .column("passed", &SelfTest::Check::passed)
                              .column("detail", &SelfTest::Check::detail));
  });
}

gpuprof_table* gpuprof_metrics(const char* chip) {
  using namespace gpuprof;
  return api::guarded<gpuprof_table*>(nullptr, [&] {
    return api::new_table(api::ListTable("metrics", metrics(std::string(api::or_else(chip, ""))))
                              .column("name", &Metric::name)
                              .column("description", &Metric::description)
                              .column("unit", &Metric::unit)
                              .column("members", &Metric::members)
                              .column("passes", &Metric::passes));
  });
}
