// The events behind a trace's table. Of a long profile, they are those of one part at a time.
#pragma once

#include "report/profile_data.hpp"

namespace gpuprof::report {

struct TraceRows {
  const analysis::Timeline* timeline = nullptr;
  std::vector<analysis::Index> order;    // of the calls or operations
  std::vector<analysis::Index> kernels;  // for the API trace: what each call launched
};

/// `arrange` fills in the rows of their timeline. `lay_out` makes a document whose first table
/// reads the rows as they are at that moment; it also gets the totals of all of them.
Report trace_report(const Profile& profile, View view, const ReportOptions& options,
                    void (*arrange)(TraceRows&, const ReportOptions&),
                    Document (*lay_out)(const std::shared_ptr<const TraceRows>&,
                                        const analysis::Totals&, const ReportOptions&));

}  // namespace gpuprof::report
