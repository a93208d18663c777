#include <gpuprof/gpuprof.hpp>
#include <gpuprof/self_test.hpp>

#include <algorithm>

#include "base/escape.hpp"
#include "cli/commands.hpp"
#include "report/render/json.hpp"
#include "report/render/table.hpp"

namespace gpuprof::cli {
namespace {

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

void write_backend(JsonWriter& json, const BackendInfo& info) {
  json.begin_object()
      .member("name", info.name)
      .member("available", info.available)
      .member("version", report::unless_empty(info.version))
      .member("devices", info.devices)
      .member("diagnostics", info.diagnostics)
      .end();
}

void write_check(JsonWriter& json, const SelfTest::Check& check) {
  json.begin_object()
      .member("name", check.name)
      .member("passed", check.passed)
      .member("detail", check.detail)
      .end();
}

void write_self_test(JsonWriter& json, const SelfTest& test) {
  json.begin_object()
      .member("backend", test.device.backend)
      .member("device", test.device.index)
      .member("passed", test.passed())
      .array("checks", test.checks, 0, write_check)
      .end();
}

}  // namespace

int print_doctor(Format format, bool with_self_test, std::ostream& out) {
  warn_of_ignored_variables();
  const std::vector<BackendInfo> infos = backends();
  if (format != Format::json) {
    write_text(infos, out);
    out.flush();  // in case a driver then crashes
  }
  const std::vector<SelfTest> tests = with_self_test ? self_test() : std::vector<SelfTest>();
  if (format == Format::json) {
    JsonWriter json;
    json.begin_object().member("schema", 1).member("version", version());
    json.array("backends", infos, 1, write_backend);
    if (with_self_test) json.array("self_tests", tests, 1, write_self_test);
    out << json.end_document().take();
  } else if (with_self_test) {
    write_text(tests, out);
  }
  if (with_self_test && tests.empty()) return 3;
  return std::ranges::all_of(tests, &SelfTest::passed) ? 0 : 1;
}

}  // namespace gpuprof::cli
