// The formats that need no other library. All throw Error.
#pragma once

#include "export/model/model.hpp"

namespace gpuprof::exporting {

/// The scene must be explained.
void write_html(const ExportModel& model, Output& out, Progress& progress);
void write_chrome(const ExportModel& model, Output& out, Progress& progress);

/// A whole SVG document, which can also stand inside a page. Empty if there is no point to draw.
std::optional<std::string> roofline_svg(const counters::RooflineAnalysis& found);
/// One that says how to get points.
std::string empty_roofline_svg();

/// Returns the notes of the processes that lack something.
std::vector<std::string> write_export(const core::Captures& windows, ExportFormat format,
                                      const ExportOptions& options, Output& out);

/// The same notes, for the command's own formats.
std::vector<std::string> losses_in(const ExportModel& model);

}  // namespace gpuprof::exporting
