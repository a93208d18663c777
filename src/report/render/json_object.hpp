// JSON that nests, and so is no table.
#pragma once

#include <gpuprof/diagnostic.hpp>

#include "report/render/table.hpp"

namespace gpuprof::report {

class JsonObject {
 public:
  /// A double is written in full, and as null if it is not finite.
  JsonObject& add(std::string_view key, const Cell& value);
  /// `json` is written as it is.
  JsonObject& nest(std::string_view key, std::string_view json);

  std::string text() const { return '{' + members_ + '}'; }

 private:
  std::string members_;
};

/// Each item as `to_json` writes it. With `indent`, each is on a line of its own.
template <class Items, class ToJson>
std::string json_array(const Items& items, ToJson&& to_json, std::size_t indent = 0) {
  std::string text = "[";
  for (const auto& item : items) {
    if (text.size() > 1) text += indent == 0 ? ", " : ",";
    if (indent != 0) text.append("\n").append(indent, ' ');
    text += to_json(item);
  }
  return text + ']';
}

std::string json_number(double value);
std::string json_pair(const std::optional<std::pair<double, double>>& pair);
std::string json_devices(const std::vector<Device>& devices, std::size_t indent = 0);
std::string json_diagnostics(const std::vector<Diagnostic>& diagnostics, std::size_t indent = 0);

}  // namespace gpuprof::report
