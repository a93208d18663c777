// What the writers of the page's data share. page/model.js describes that data. Users' text
// goes through printable, so that it cannot reorder or break the line that it is shown in.
#pragma once

#include "base/escape.hpp"
#include "export/model/model.hpp"
#include "report/render/json.hpp"

namespace gpuprof::exporting {

inline std::int64_t position_or_minus_one(Index index) {
  return index != no_index ? std::int64_t{index} : -1;
}

/// Writes the members for the verdict, the advice, the roofline and the top-down trees.
void write_findings(JsonWriter& json, const Process& process, const Explanation& explanation);

}  // namespace gpuprof::exporting
