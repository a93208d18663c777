#include "report/views/trace_rows.hpp"

#include "report/view_table.hpp"
#include "report/views/notes.hpp"

namespace gpuprof::report {

Report trace_report(const Profile& profile, View view, const ReportOptions& options,
                    void (*arrange)(TraceRows&, const ReportOptions&),
                    Document (*lay_out)(const std::shared_ptr<const TraceRows>&,
                                        const analysis::Totals&, const ReportOptions&)) {
  check_sort_key(view, options);
  if (const auto data = detail::ProfileData::events_of(profile, options)) {
    return data->report(view, options, [=, &timeline = data->timeline()] {
      const auto rows = std::make_shared<TraceRows>(TraceRows{&timeline});
      arrange(*rows, options);
      return as_trace(lay_out(rows, timeline.totals, options), timeline);
    });
  }

  const bool is_plain = critical_path::Choice::of(options).is_whole();
  const auto whole = is_plain ? detail::ProfileData::of(profile)->overview()
                              : detail::ProfileData::totals_of(profile, options);
  analysis::PartSource source = detail::ProfileData::of(profile)->parts(options.attribution);
  source.stage = nullptr;  // a meter would come between the rows
  return whole->report(view, options, [=, &totals = whole->totals()] {
    const auto part = std::make_shared<analysis::Timeline>();
    const auto rows = std::make_shared<TraceRows>(TraceRows{part.get()});
    const auto batches = [=](const std::function<bool(std::size_t)>& visit) {
      critical_path::for_each_chosen_part(source, critical_path::Choice::of(options),
                                          [&](critical_path::ChosenPart& chosen) {
                                            *part = std::move(chosen.timeline);
                                            arrange(*rows, options);
                                            return rows->order.empty() || visit(rows->order.size());
                                          });
    };
    batches([](std::size_t) { return false; });
    Document document = lay_out(rows, totals, options);
    document.tables.front().batches = batches;
    return document;
  });
}

}  // namespace gpuprof::report
