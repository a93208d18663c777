#include <gpuprof/gpuprof.hpp>

#include "cli/commands.hpp"
#include "report/escape.hpp"
#include "report/notes.hpp"

namespace gpuprof::cli {
namespace {

using report::json_string;
using report::printable;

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

template <class Items, class Write>
void write_list(std::ostream& out, const Items& items, Write write) {
  out << '[';
  for (const auto& item : items) {
    if (&item != &items.front()) out << ", ";
    write(item);
  }
  out << ']';
}

void write_json(const std::vector<BackendInfo>& infos, std::ostream& out) {
  out << R"({"schema": 1, "version": )" << json_string(version()) << R"(, "backends": )";
  write_list(out, infos, [&](const BackendInfo& info) {
    out << "\n"
        << R"( {"name": )" << json_string(info.name) << R"(, "available": )"
        << (info.available ? "true" : "false") << R"(, "version": )"
        << (info.version.empty() ? "null" : json_string(info.version)) << R"(, "devices": )";
    write_list(out, info.devices, [&](const Device& device) {
      out << R"({"index": )" << device.index << R"(, "name": )" << json_string(device.name)
          << R"(, "driver": )" << json_string(device.driver) << '}';
    });
    out << R"(, "diagnostics": )";
    write_list(out, info.diagnostics, [&](const Diagnostic& said) {
      out << R"({"code": )" << json_string(said.code) << R"(, "severity": )"
          << json_string(report::severity_name(said.severity)) << R"(, "backend": )"
          << json_string(said.backend) << R"(, "message": )" << json_string(said.message)
          << R"(, "fix": )" << json_string(said.fix) << '}';
    });
    out << '}';
  });
  out << "}\n";
}

}  // namespace

void print_doctor(Format format, std::ostream& out) {
  (format == Format::json ? write_json : write_text)(backends(), out);
}

}  // namespace gpuprof::cli
