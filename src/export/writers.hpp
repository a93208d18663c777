// The writer of each format. docs/exports.md describes the formats. All throw Error.
#pragma once

#include <gpuprof/profile.hpp>

#include "export/model/model.hpp"

namespace gpuprof::exporting {

/// Lines for the user on what an export lacks.
using Notes = std::vector<std::string>;

/// The model must have been built with Depth::explained, from these windows.
void write_html(const ExportModel& model, const core::Captures& windows, Output& out,
                Progress& progress);
void write_chrome(const ExportModel& model, Output& out, Progress& progress);
void write_folded(const ExportModel& model, Output& out);

/// A wide roofline has its legend beside it, to fit under the HTML report's timeline.
enum class RooflineShape { tall, wide };
/// A whole SVG document, which can also be embedded in a page. Empty if there is no point to draw.
std::optional<std::string> roofline_svg(const counters::RooflineAnalysis& found,
                                        RooflineShape shape = RooflineShape::tall);
/// An SVG document that tells the user how to get points.
std::string empty_roofline_svg();

// These five are in libgpuprof_io.so. If one fails, what was at the path is as it was.
void write_perfetto(const ExportModel& model, Output& out, Progress& progress);
void write_pprof(const ExportModel& model, Output& out);
void write_nvvp(const ExportModel& model, Output& out, Progress& progress, Notes& notes);
void write_ctf(const ExportModel& model, const std::string& folder, Progress& progress);
void write_sqlite(const ExportModel& model, const std::string& path, Progress& progress);

/// `io_writer` writes the five formats above. Without it, they are refused.
Notes write_export(
    const Profile& profile, const Destination& destination, ExportFormat format,
    const ExportOptions& options,
    const std::function<void(const ExportModel&, Progress&, Notes&)>& io_writer = {});

}  // namespace gpuprof::exporting
