// What a report says about its own completeness and cost.
#pragma once

#include "report/render/table.hpp"

namespace gpuprof::report {

const char* severity_name(Severity severity);

/// One line: severity, backend, message and fix. Not yet escaped.
std::string describe(const Diagnostic& diagnostic);

/// What recording cost the program, in a sentence. Empty if there is nothing to say.
std::string own_cost_note(const analysis::Timeline& timeline);

/// The lines under a table. Empty for a complete profile with nothing to remark on.
std::vector<std::string> notes_on(const Document& document, const analysis::Timeline& timeline);

/// Adds the note that the view lacks the windows which kept only totals, if there are any.
void note_missing_events(Document& document, const analysis::Timeline& timeline);
/// Adds a note if much device work is in no scope, although one was open when it was launched.
void note_work_beside_scopes(Document& document, const analysis::Totals& totals);

/// Adds the note on missing windows to a list of events.
Document as_trace(Document document, const analysis::Timeline& timeline);

}  // namespace gpuprof::report
