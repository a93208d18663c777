#include "export/html/page_sections.hpp"
#include "report/views/cause_tables.hpp"

namespace gpuprof::exporting {
namespace {

constexpr std::size_t most_page_steps = 5000;

void write_step(JsonWriter& json, const PlacedStep& step, const std::string& scope) {
  const StepStats& row = step.row;
  json.begin_object()
      .member("index", row.index)
      .member("start", step.start)
      .member("end", step.end)
      .member("duration", row.duration_ns)
      .member("host", row.host_ns)
      .member("busy", row.gpu_busy_ns)
      .member("kernels", row.kernels)
      .member("mark", row.warm_up   ? "warm-up"
                      : row.outlier ? "outlier"
                                    : "")
      .member("detail", scope.ends_with(row.detail) ? "" : printable(row.detail))
      .end();
}

void write_step_difference(JsonWriter& json, const StepDifference& row) {
  const auto [name, where] = report::cause_label(row.kind, row.name, row.scope);
  json.begin_object()
      .member("step", row.step)
      .member("cause", to_string(row.kind))
      .member("causeName", report::label_of(row.kind))
      .member("name", printable(name))
      .member("where", printable(where))
      .member("time", row.time_ns)
      .member("usual", row.usual_ns)
      .end();
}

}  // namespace

void write_steps(JsonWriter& json, const Explanation& explanation, Interval shown) {
  std::vector<PlacedStep> steps = explanation.program_steps;
  std::erase_if(steps,
                [&](Interval step) { return step.end <= shown.start || step.start >= shown.end; });
  json.key("steps");
  if (steps.empty()) return void(json.null());

  const critical_path::StepList& list = explanation.step_list;
  const std::size_t stride = (steps.size() + most_page_steps - 1) / most_page_steps;
  json.begin_object()
      .member("scope", printable(list.scope))
      .member("scopeEndsStep", list.scope_ends_step)
      .member("count", list.count)
      .member("warmUp", list.warm_up)
      .member("outliers", list.outliers)
      .member("median", list.median_ns)
      .member("stride", stride)
      .array("differences", list.differences, 0, write_step_difference)
      .key("rows")
      .begin_array();
  for (std::size_t first = 0; first < steps.size(); first += stride) {
    const auto run = std::span(steps).subspan(first, std::min(stride, steps.size() - first));
    write_step(json,
               *std::ranges::max_element(
                   run, {}, [](const PlacedStep& step) { return step.row.duration_ns; }),
               list.scope);
  }
  json.end().end();
}

}  // namespace gpuprof::exporting
