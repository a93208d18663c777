#include <gpuprof/gpuprof.hpp>
#include <gpuprof/self_test.hpp>

#include <algorithm>

#include "base/escape.hpp"
#include "cli/commands.hpp"
#include "report/render/grid.hpp"
#include "report/render/json_object.hpp"

namespace gpuprof::cli {
namespace {

using report::JsonObject;

void write_text(const std::vector<BackendInfo>& infos, std::ostream& out) {
  out << "gpuprof " << version() << '\n';
  for (const BackendInfo& info : infos) {
    out << '\n' << info.name << ": " << (info.available ? "available" : "not available") << '\n';
    if (!info.version.empty()) out << "  version: " << printable(info.version) << '\n';
    for (const Device& device : info.devices) {
      out << "  device " << device.index << ": " << printable(device.name);
      if (device.compute_units) out << ", " << *device.compute_units << " compute units";
      if (device.memory_bytes) out << ", " << (*device.memory_bytes >> 20) << " MiB";
      out << " (" << printable(device.driver) << ")\n";
    }
    for (const Diagnostic& diagnostic : info.diagnostics) {
      out << (info.available ? "  note: " : "  cause: ") << printable(diagnostic.message) << '\n'
          << "  fix: " << printable(diagnostic.fix) << '\n';
    }
  }
}

void write_text(const std::vector<SelfTest>& tests, std::ostream& out) {
  if (tests.empty()) out << "\nself-test: there is no device to test\n";
  for (const SelfTest& test : tests) {
    out << "\nself-test of " << test.device.backend << ':' << test.device.index << ", "
        << printable(test.device.name) << ": " << (test.passed() ? "passed" : "FAILED") << '\n';
    report::Grid grid{{"Check", "Result", "Found"}};
    for (const SelfTest::Check& check : test.checks)
      grid.push_back({check.name, check.passed ? "ok" : "FAILED", check.detail});
    out << report::aligned(grid, "lll", 2);
  }
}

std::string json_of(const BackendInfo& info) {
  return JsonObject()
      .add("name", info.name)
      .add("available", info.available)
      .add("version", report::unless_empty(info.version))
      .nest("devices", report::json_devices(info.devices))
      .nest("diagnostics", report::json_diagnostics(info.diagnostics))
      .text();
}

std::string json_of(const SelfTest& test) {
  const auto one = [](const SelfTest::Check& check) {
    return JsonObject()
        .add("name", check.name)
        .add("passed", check.passed)
        .add("detail", check.detail)
        .text();
  };
  return JsonObject()
      .add("backend", test.device.backend)
      .add("device", test.device.index)
      .add("passed", test.passed())
      .nest("checks", report::json_array(test.checks, one))
      .text();
}

}  // namespace

int print_doctor(Format format, bool with_self_test, std::ostream& out) {
  const std::vector<BackendInfo> infos = backends();
  if (format != Format::json) {
    write_text(infos, out);
    out.flush();  // in case a driver then crashes
  }
  const std::vector<SelfTest> tests = with_self_test ? self_test() : std::vector<SelfTest>();
  if (format == Format::json) {
    const auto each = [](const auto& item) { return json_of(item); };
    JsonObject document;
    document.add("schema", std::uint64_t{1})
        .add("version", std::string(version()))
        .nest("backends", report::json_array(infos, each, 1));
    if (with_self_test) document.nest("self_tests", report::json_array(tests, each, 1));
    out << document.text() << '\n';
  } else if (with_self_test) {
    write_text(tests, out);
  }
  if (with_self_test && tests.empty()) return 3;
  return std::ranges::all_of(tests, &SelfTest::passed) ? 0 : 1;
}

}  // namespace gpuprof::cli
