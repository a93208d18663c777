#include "analysis/counters/analyses.hpp"
#include "analysis/formatting/short_names.hpp"
#include "report/profile_data.hpp"
#include "report/views/launch_tables.hpp"

namespace gpuprof::report {
namespace {

// Text leaves out the parts below this share.
constexpr double least_shown = 0.005;

void add_tree(std::vector<std::string>& lines, const SlotBreakdown& row, const std::string& name) {
  if (!lines.empty()) lines.emplace_back();
  lines.push_back(name + ": " + calls_text(row) +
                  (row.calls + row.calls_left_out == 1 ? " launch in " : " launches in ") +
                  marked_time_text(row) +
                  (row.active ? ", with warps on the schedulers for " + share_text(row.active) +
                                    " of their cycles"
                              : ""));
  for (const SlotShare& node : row.nodes) {
    if (node.path.size() > 1 && node.share < least_shown) continue;
    const std::string share = share_text(node.share);
    lines.push_back(std::string(8 - std::min<std::size_t>(share.size(), 8), ' ') + share +
                    std::string(2 * node.path.size(), ' ') + node.path.back());
  }
  lines.push_back("  The largest share is " + row.dominant + ". " + row.explanation);
}

std::vector<Column> shares_of(const Rows<SlotBreakdown>& rows) {
  std::vector columns{figure(rows, "slots", [](const auto& row) { return whole(row.slots); }),
                      figure(rows, "active", &SlotBreakdown::active),
                      figure(rows, "dominant", &SlotBreakdown::dominant),
                      figure(rows, "explanation", &SlotBreakdown::explanation),
                      json_column("shares", [rows](std::size_t row) {
                        std::map<std::string, double> shares;
                        for (const SlotShare& node : (*rows)[row].nodes)
                          shares[label_of(node.path)] = node.share;
                        return shares;
                      })};
  // Every row has the same nodes.
  for (std::size_t node = 0; !rows->empty() && node < rows->front().nodes.size(); ++node) {
    columns.push_back({"", 0, label_of(rows->front().nodes[node].path), "", Quantity::plain,
                       [rows, node](std::size_t row) { return (*rows)[row].nodes[node].share; }});
  }
  return columns;
}

Document top_down_view(const analysis::Timeline& timeline,
                       const counters::KernelsAndScopes<SlotBreakdown>& found,
                       const ReportOptions& options) {
  const std::size_t top = options.top;
  ShortNames kernels;
  for (const SlotBreakdown& row : found.kernels) kernels.add(row.name);
  const auto name_of = [&](const SlotBreakdown& row) {
    if (row.name.empty()) return "Scope " + label_of(row);
    return options.names == KernelNames::full ? row.name : kernels.fit(row.name, usual_name_width);
  };
  Document document;
  add_launch_tables(document, found, shares_of);
  std::size_t left_out = 0;
  for (const auto* rows : {&found.kernels, &found.scopes}) {
    std::size_t listed = 0;
    for (const SlotBreakdown& row : *rows) {
      if (row.name.empty() && row.scope.empty()) continue;
      if (top == 0 || listed++ < top) {
        add_tree(document.lead, row, name_of(row));
      } else {
        ++left_out;
      }
    }
  }
  if (left_out != 0)
    document.legend.push_back(counted(left_out, "more row is", "more rows are") + " left out.");
  document.if_empty =
      std::string(
          "The top-down tree is unavailable: no kernel has the counters of the set top_down. ") +
      how_to_count + ".";
  note_missing_events(document, timeline);
  if (std::ranges::any_of(found.kernels, &Launches::replayed))
    document.legend.emplace_back(replay_legend);
  return document;
}

}  // namespace
}  // namespace gpuprof::report

gpuprof::TopDown gpuprof::Profile::top_down(const ReportOptions& options) const {
  const auto data = detail::ProfileData::of(*this, options);
  auto found = counters::top_down_of({data->timeline(), options});
  report::limit_depth(found.scopes, options, &Launches::scope);
  const auto lay_out = [&timeline = data->timeline(), found, options] {
    return report::top_down_view(timeline, found, options);
  };
  return {data->report(View::top_down, options, lay_out), found.kernels, found.scopes};
}
