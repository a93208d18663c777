#include "report/render/json_object.hpp"

#include <array>
#include <charconv>
#include <cmath>

#include "base/escape.hpp"
#include "report/views/notes.hpp"

namespace gpuprof::report {

JsonObject& JsonObject::add(std::string_view key, const Cell& value) {
  const auto* real = value.get<double>();
  return nest(key, real != nullptr ? json_number(*real) : json_of(value));
}

JsonObject& JsonObject::nest(std::string_view key, std::string_view json) {
  members_.append(members_.empty() ? "" : ", ").append(json_string(key)).append(": ").append(json);
  return *this;
}

std::string json_number(double value) {
  if (!std::isfinite(value)) return "null";
  std::array<char, 400> text{};  // room for any double
  return {text.data(),
          std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed).ptr};
}

std::string json_pair(const std::optional<std::pair<double, double>>& pair) {
  return pair ? json_array(std::array{pair->first, pair->second}, json_number) : "null";
}

std::string json_devices(const std::vector<Device>& devices, std::size_t indent) {
  return json_array(
      devices,
      [](const Device& device) {
        return JsonObject()
            .add("backend", device.backend)
            .add("index", device.index)
            .add("name", unless_empty(device.name))
            .add("driver", unless_empty(device.driver))
            .add("compute_units", device.compute_units)
            .add("memory_bytes", device.memory_bytes)
            .add("is_cpu", device.is_cpu)
            .text();
      },
      indent);
}

std::string json_diagnostics(const std::vector<Diagnostic>& diagnostics, std::size_t indent) {
  return json_array(
      diagnostics,
      [](const Diagnostic& diagnostic) {
        return JsonObject()
            .add("code", diagnostic.code)
            .add("severity", std::string(severity_name(diagnostic.severity)))
            .add("backend", diagnostic.backend)
            .add("message", diagnostic.message)
            .add("fix", diagnostic.fix)
            .text();
      },
      indent);
}

}  // namespace gpuprof::report
