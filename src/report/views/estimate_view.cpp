#include <cmath>

#include "analysis/aggregate/stats.hpp"
#include "report/profile_data.hpp"
#include "report/views/shaping.hpp"
#include "report/views/stats_tables.hpp"

namespace gpuprof::report {
namespace {

using Figure = std::function<std::optional<Approximate>(const Estimated&)>;

/// The columns of a figure and of its error. `show` makes a cell of a number.
void add_pair(Table& table, const Rows<Estimated>& rows, const Column& like, const Figure& figure,
              Cell (*show)(double)) {
  Column value = like;
  value.cell = [=](std::size_t row) {
    const std::optional<Approximate> one = figure((*rows)[row]);
    return one ? show(one->value) : Cell();
  };
  Column error = like;
  if (!like.table_title.empty()) error.table_title = "+-";
  if (!like.csv_title.empty()) error.csv_title += " Error";
  if (!like.json_key.empty()) error.json_key += "_error";
  error.cell = [=](std::size_t row) {
    const std::optional<Approximate> one = figure((*rows)[row]);
    return one && one->error ? show(*one->error) : Cell();
  };
  table.columns.insert(table.columns.end(), {value, error});
}

Cell rounded(double value) {
  return static_cast<std::uint64_t>(std::min(std::round(value), 1e19));
}

/// With `json_key`, it is for JSON alone, and otherwise for text and CSV.
Table table_of(std::vector<Estimated> all, const std::string& json_key, std::size_t activities) {
  const auto rows = share(std::move(all));
  Table table{json_key, rows->size(), {}};
  const auto column = [&](const char* title, int width, const char* key, Quantity quantity) {
    return json_key.empty() ? Column{title, width, title, "", quantity, {}} : json_column(key, {});
  };
  if (json_key.empty()) {
    const auto group = [=](std::size_t row) {
      return std::string(row < activities ? "GPU activities" : "Scopes");
    };
    table.columns = {
        {"Type", 16, "", "", Quantity::plain,
         [=](std::size_t row) { return row == 0 || row == activities ? group(row) + ":" : ""; }},
        {"", 0, "Type", "", Quantity::plain, group}};
  } else if (json_key == "scopes") {
    table.columns = {json_column("path", member(rows, &Estimated::path))};
  } else {
    table.columns = {json_column("name", member(rows, &Estimated::name)),
                     json_column("kind", member(rows, kind_name)),
                     json_column("backend", member(rows, &Estimated::backend))};
  }
  add_pair(
      table, rows, column("Time(%)", 9, "share", Quantity::percent), &Estimated::share,
      json_key.empty() ? +[](double share) { return Cell(100 * share); }
                       : +[](double share) { return Cell(share); });
  add_pair(table, rows, column("Time", 10, "gpu_ns", Quantity::time), &Estimated::gpu_ns, rounded);
  add_pair(table, rows, column("Calls", 12, "calls", Quantity::plain), &Estimated::calls, rounded);
  if (json_key.empty()) {
    table.columns.push_back({"Name", 0, "Name", "", Quantity::plain, [=](std::size_t row) {
                               const Estimated& one = (*rows)[row];
                               return row < activities ? one.name : analysis::joined(one.path);
                             }});
  }
  return table;
}

std::vector<std::string> lead_on(const Sampling& sampling) {
  const double active =
      static_cast<double>(sampling.active_ns) / std::max(static_cast<double>(sampling.run_ns), 1.0);
  std::vector<std::string> lines{"Always on for " + time_text(sampling.run_ns) +
                                 ". gpuprof was active for " + with_decimals(100 * active, 2) +
                                 "% of it, on a budget of " +
                                 with_decimals(100 * sampling.budget, 2) + "%."};
  if (sampling.windows == 0) return lines;
  lines.push_back(
      "Scaled from " + std::to_string(sampling.windows) +
      (sampling.windows == 1 ? " window to " : " windows to ") +
      (sampling.steps != 0 ? std::to_string(sampling.steps) + " steps, which took " : "") +
      time_text(sampling.covered_ns) + ".");
  return lines;
}

Document estimate_view(const std::optional<Sampling>& sampled,
                       const std::vector<Estimated>& activities,
                       const std::vector<Estimated>& scopes, const ReportOptions& options) {
  std::vector<Estimated> both = activities;
  both.insert(both.end(), scopes.begin(), scopes.end());

  Document document;
  document.tables = {limited(table_of(std::move(both), "", activities.size()), options),
                     table_of(activities, "gpu_activities", activities.size()),
                     table_of(scopes, "scopes", 0)};
  const Sampling sampling = sampled.value_or(Sampling{});
  document.json_values = {{"run_ns", sampling.run_ns},       {"covered_ns", sampling.covered_ns},
                          {"active_ns", sampling.active_ns}, {"budget", sampling.budget},
                          {"windows", sampling.windows},     {"steps", sampling.steps}};
  if (!sampled) {
    for (auto& entry : document.json_values) entry.second = {};
    document.if_empty = "This profile is not from always-on mode, so its summary needs no scaling.";
    return document;
  }
  document.lead = lead_on(sampling);
  document.if_empty = "No window has recorded a scope or device work.";
  document.legend = {
      "Times are device times. +- is the 95% confidence interval, which needs two windows.",
      "Work that no window saw is missing, and the error of rare work is understated."};
  return document;
}

}  // namespace
}  // namespace gpuprof::report

gpuprof::Estimate gpuprof::Profile::estimate(const ReportOptions& options) const {
  const auto data = detail::ProfileData::totals_of(*this);
  std::optional<Sampling> sampling;
  std::vector<Estimated> activities;
  std::vector<Estimated> rows;
  if (const auto& projection = data->totals().projection) {
    sampling = projection->sampling();
    activities = projection->estimates(false, options.demangle);
    rows = projection->estimates(true, options.demangle);
  }
  const auto lay_out = [=] { return report::estimate_view(sampling, activities, rows, options); };
  return {data->report(View::estimate, options, lay_out), sampling, activities, rows};
}
