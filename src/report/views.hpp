// The views. A document refers to its timeline, which must outlive it.
#pragma once

#include "analysis/aggregate/ranks.hpp"
#include "analysis/counters/roofline.hpp"
#include "analysis/critical_path/graph.hpp"
#include "report/render/table.hpp"

namespace gpuprof::report {

Document summary_view(const analysis::Totals& totals, const ReportOptions& options);
Document gpu_trace_view(const analysis::Timeline& timeline, bool demangle);
Document api_trace_view(const analysis::Timeline& timeline, bool demangle);
Document scopes_view(const analysis::Totals& totals, bool demangle);
Document ranks_view(const analysis::RankComparison& ranks);
Document critical_path_view(const critical_path::Graph& graph, const ReportOptions& options);
Document gaps_view(const critical_path::Graph& graph, const ReportOptions& options);
Document advice_view(const analysis::Timeline& timeline, std::vector<Finding> findings,
                     std::int64_t window_ns, std::size_t top);
Document roofline_view(const analysis::Timeline& timeline, counters::RooflineAnalysis found,
                       std::size_t top);
Document top_down_view(const counters::Launched& launched, std::size_t top);
Document counters_view(const counters::Launched& launched);
Document samples_view(const counters::Launched& launched);
Document estimate_view(const analysis::Totals& totals, const ReportOptions& options);

}  // namespace gpuprof::report
