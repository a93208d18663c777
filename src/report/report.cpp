#include <gpuprof/error.hpp>
#include <gpuprof/report.hpp>

#include <sstream>

#include "analysis/advice/advice.hpp"
#include "report/profile_data.hpp"
#include "base/escape.hpp"
#include "report/views.hpp"

namespace gpuprof {
namespace {

/// A trace cannot show the windows that kept only totals.
report::Document as_trace(report::Document document, const analysis::Timeline& timeline) {
  if (!timeline.lacks_events()) return document;
  document.if_empty = "There are no single events to list.";
  document.diagnostics.push_back({"summary_only", Severity::info, "core",
                                  "Windows that kept only totals are missing from this view.",
                                  "Record without Options::summary_only."});
  return document;
}

report::Document document_of(View view, const detail::ProfileData& data,
                             const ReportOptions& options) {
  const analysis::Timeline& timeline = data.timeline();
  switch (view) {
    case View::summary: return report::summary_view(data.totals(), options);
    case View::gpu_trace:
      return as_trace(report::gpu_trace_view(timeline, options.demangle), timeline);
    case View::api_trace:
      return as_trace(report::api_trace_view(timeline, options.demangle), timeline);
    case View::scopes: return report::scopes_view(data.totals(), options.demangle);
    case View::ranks:
      return report::ranks_view(analysis::compare_ranks(data.windows(), options.demangle));
    case View::critical_path: return report::critical_path_view(data.graph(), options);
    case View::gaps: return report::gaps_view(data.graph(), options);
    case View::advice: {
      const critical_path::Selection selection = critical_path::select(data.graph(), options);
      return report::advice_view(timeline, advice::findings_in(data.graph(), selection, options),
                                 selection.length(), options.top);
    }
    case View::roofline:
      return report::roofline_view(
          timeline, counters::roofline_of({timeline, options}, options.ceilings), options.top);
    case View::top_down: return report::top_down_view({timeline, options}, options.top);
    case View::counters: return report::counters_view({timeline, options});
    case View::samples: return report::samples_view({timeline, options});
    case View::estimate: return report::estimate_view(timeline.totals, options);
  }
  throw Error("this version of gpuprof has no such view");
}

std::string rendered(const Report& report, Format format) {
  std::ostringstream out;
  out.exceptions(std::ios::badbit);  // or running out of memory would cut the text silently
  report.write(out, format);
  return std::move(out).str();
}

}  // namespace

Report::Report(std::shared_ptr<const detail::ProfileData> data, View view, ReportOptions options)
    : data_(std::move(data)), view_(view), options_(std::move(options)) {}

void Report::write(std::ostream& out, Format format) const {
  const analysis::Timeline& timeline = data_->timeline();
  const report::Document document = document_of(view_, *data_, options_);
  switch (format) {
    case Format::table: return report::write_text(out, document, timeline, options_.time_unit);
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
