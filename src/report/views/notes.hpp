// What a report says about its own completeness and cost.
#pragma once

#include <string>
#include <vector>

#include "report/render/table.hpp"

namespace gpuprof::report {

const char* severity_name(Severity severity);

/// One line: severity, backend, message and fix. Not yet escaped.
std::string describe(const Diagnostic& diagnostic);

/// What recording cost the program, in a sentence. Empty if there is nothing to say.
std::string own_cost_note(const analysis::Timeline& timeline);

/// The lines under a table. Empty for a complete profile with nothing to remark on.
std::vector<std::string> notes_on(const Document& document, const analysis::Timeline& timeline);

/// Adds the note that a list of events lacks the windows which kept only totals.
Document as_trace(Document document, const analysis::Timeline& timeline);

}  // namespace gpuprof::report
