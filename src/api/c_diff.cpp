// Comparisons in the C API.
#include <gpuprof/measure.h>

#include "api/c_results.hpp"
#include "diff/names.hpp"

namespace gpuprof::api {
namespace {

report::Table diff_rows(const std::vector<DiffRow>& rows) {
  using Bounds = std::pair<double, double>;
  const auto name_of = [](auto value) { return diffing::name_of(value); };
  ListTable table("rows", rows);
  table.column("type", [](const DiffRow& row) { return diffing::name_of(row.type); })
      .column("name", &DiffRow::name)
      .column("verdict", &DiffRow::verdict, name_of)
      .column("gate", [](const DiffRow& row) { return diffing::name_of(row.gate); })
      .column("change", &DiffRow::change)
      .column("change_low", &DiffRow::change_interval, &Bounds::first)
      .column("change_high", &DiffRow::change_interval, &Bounds::second);
  for (const auto& [prefix, side] :
       {std::pair<std::string, std::optional<DiffFigures> DiffRow::*>("base_", &DiffRow::base),
        {"new_", &DiffRow::current}}) {
    table.column(prefix + "median_ns", side, &DiffFigures::median_ns)
        .column(prefix + "host_median_ns", side, &DiffFigures::host_median_ns)
        .column(prefix + "runs", side, &DiffFigures::runs)
        .column(prefix + "samples", side, &DiffFigures::samples)
        .column(prefix + "launches", side, &DiffFigures::launches)
        .column(prefix + "bytes", side, &DiffFigures::bytes)
        .column(prefix + "synchronisations", side, &DiffFigures::synchronisations);
  }
  return table.column("note", [](const DiffRow& row) { return report::unless_empty(row.note); })
      .column("host_verdict", &DiffRow::host_verdict, name_of)
      .column("host_change", &DiffRow::host_change)
      .column("host_change_low", &DiffRow::host_change_interval, &Bounds::first)
      .column("host_change_high", &DiffRow::host_change_interval, &Bounds::second);
}

}  // namespace

gpuprof_result* new_result(Diff found) {
  const auto shared = std::make_shared<const Diff>(std::move(found));
  auto result = std::make_unique<gpuprof_result>();
  result->add(diff_rows(shared->rows));
  result->add_values({{"gate", diffing::name_of(shared->gate)},
                      {"exit_status", std::int64_t{shared->exit_status()}}});
  result->add(devices_table("base_devices", shared->base_devices));
  result->add(devices_table("new_devices", shared->current_devices));
  result->add(diagnostics_table(shared->diagnostics));
  result->texts = {{"table", [shared] { return shared->text(); }},
                   {"json", [shared] { return shared->json(); }},
                   {"markdown", [shared] { return shared->markdown(); }}};
  return result.release();
}

}  // namespace gpuprof::api

gpuprof_result* gpuprof_diff_profiles(const gpuprof_profile* const* base, uint64_t base_count,
                                      const gpuprof_profile* const* current, uint64_t current_count,
                                      const gpuprof_settings* settings) {
  using namespace gpuprof;
  const auto runs_of = [](std::span<const gpuprof_profile* const> profiles) {
    std::vector<Profile> runs;
    for (const gpuprof_profile* one : profiles) runs.push_back(one->value);
    return runs;
  };
  return api::guarded<gpuprof_result*>(nullptr, [&] {
    return api::new_result(diff(runs_of(api::items_in(base, base_count, "base")),
                                runs_of(api::items_in(current, current_count, "current")),
                                api::values_of(settings).diff));
  });
}

gpuprof_result* gpuprof_diff_benchmarks(const gpuprof_result* const* base, uint64_t base_count,
                                        const gpuprof_result* const* current,
                                        uint64_t current_count, const gpuprof_settings* settings) {
  using namespace gpuprof;
  const auto runs_of = [](std::span<const gpuprof_result* const> results) {
    std::vector<BenchmarkResults> runs;
    for (const gpuprof_result* one : results) runs.push_back(api::benchmarks_in(one));
    return runs;
  };
  return api::guarded<gpuprof_result*>(nullptr, [&] {
    const auto before = runs_of(api::items_in(base, base_count, "base"));
    const auto after = runs_of(api::items_in(current, current_count, "current"));
    const auto is_single = [](const auto& runs) {
      return runs.size() == 1 && runs[0].rows.size() == 1;
    };
    const DiffOptions options = api::values_of(settings).diff;
    return api::new_result(is_single(before) && is_single(after)
                               ? diff(before[0].rows[0], after[0].rows[0], options)
                               : diff(before, after, options));
  });
}

gpuprof_result* gpuprof_diff_files(const char* base, const char* current,
                                   const gpuprof_settings* settings) {
  using namespace gpuprof::api;
  return guarded<gpuprof_result*>(nullptr, [&] {
    return new_result(gpuprof::diff_files(required(base, "base"), required(current, "current"),
                                          values_of(settings).diff));
  });
}
