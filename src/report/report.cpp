#include <gpuprof/error.hpp>
#include <gpuprof/report.hpp>

#include <algorithm>
#include <sstream>

#include "report/profile_data.hpp"
#include "report/view_table.hpp"
#include "report/views/notes.hpp"

namespace gpuprof {
namespace {

std::string rendered(const Report& report, Format format) {
  std::ostringstream out;
  out.exceptions(std::ios::badbit);  // or running out of memory would cut the text silently
  report.write(out, format);
  return std::move(out).str();
}

/// An analysis such as the critical path keeps the whole timeline, whatever part it is about.
std::string cost_of_what_is_shown(const detail::ProfileData& data, View view,
                                  ReportOptions options) {
  const auto takes = [&](std::string_view key) {
    return std::ranges::count(report::info_on(view).option_keys, key) != 0;
  };
  // The scope of the view of steps names them, and leaves nothing out.
  if (!takes("scope") || view == View::steps) options.scope.clear();
  if (!takes("pass")) options.scope_call = 0;
  if (!takes("start")) options.start_ns = options.end_ns = std::nullopt;
  const auto shown = data.chosen_part(options);
  return shown ? report::own_cost_note(shown->timeline()) : "";
}

}  // namespace

Report::Report(std::shared_ptr<const detail::ProfileData> data, View view, ReportOptions options)
    : data_(std::move(data)), view_(view), options_(std::move(options)) {}

Report Profile::report(View view, const ReportOptions& options) const {
  return {detail::ProfileData::of(*this), view, options};
}

void Report::write(std::ostream& out, Format format) const {
  // Profile::report puts the analysis off until now.
  if (!layout_) return report::info_on(view_).build(data_->profile(), options_).write(out, format);

  const analysis::Timeline& timeline = data_->timeline();
  report::Document document = layout_->make_document();
  analysis::respell_options(document.diagnostics, timeline.origin());
  switch (format) {
    case Format::table:
      return report::write_text(out, document, timeline, options_,
                                cost_of_what_is_shown(*data_, view_, options_));
    case Format::csv: return report::write_csv(out, document, timeline, options_.time_unit);
    case Format::json: return report::write_json(out, document, timeline);
  }
}

std::string Report::text() const {
  return rendered(*this, Format::table);
}

std::string Report::csv() const {
  return rendered(*this, Format::csv);
}

std::string Report::json() const {
  return rendered(*this, Format::json);
}

std::ostream& operator<<(std::ostream& out, const Report& report) {
  report.write(out, Format::table);
  return out;
}

}  // namespace gpuprof
