// The writers of the page's sections. page/model.js describes the members that each adds.
#pragma once

#include "export/html/page_tables.hpp"

namespace gpuprof::exporting {

/// The verdict, the advice, the notes, the roofline and the top-down trees.
void write_findings(JsonWriter& json, const Process& process, const std::vector<Finding>& findings);

/// The steps that overlap `shown`, and what differed in the slowest.
void write_steps(JsonWriter& json, const Explanation& explanation, Interval shown);

/// Each kernel's PC samples by line, over all processes.
void write_source_lines(JsonWriter& json, const core::Captures& windows, bool demangle);

}  // namespace gpuprof::exporting
