// What the writers of the page's data share. page/model.js describes that data.
#pragma once

#include "base/escape.hpp"
#include "export/model.hpp"
#include "report/render/json_object.hpp"

namespace gpuprof::exporting {

using report::JsonObject;

/// Users' text, which must not reorder or break the line that it is shown in.
inline std::string shown(std::string_view text) {
  return printable(text);
}

inline std::int64_t position_or_minus_one(Index index) {
  return index != no_index ? std::int64_t{index} : -1;
}

/// Of items that are JSON already.
inline std::string array_of(const std::vector<std::string>& items) {
  return report::json_array(items, std::identity(), 1);
}

/// Adds the verdict, the advice, the roofline and the top-down trees.
void add_findings(JsonObject& object, const Process& process, const Explanation& explanation);

}  // namespace gpuprof::exporting
