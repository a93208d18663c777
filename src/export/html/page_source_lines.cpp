#include "analysis/counters/source_lines.hpp"
#include "analysis/stacks/frames.hpp"
#include "export/html/page_sections.hpp"

namespace gpuprof::exporting {
namespace {

/// A kernel without line information has a row for each instruction, which can be thousands.
constexpr std::size_t most_lines_of_kernel = 200;

void write_sample_totals(JsonWriter& json, const SampleTotals& totals, double share) {
  json.member("samples", totals.samples)
      .member("share", share)
      .member("stall", printable(totals.stall))
      .member("stallShare", totals.stall_share);
}

void write_sampled_line(JsonWriter& json, const SampledLine& line) {
  const StackFrame frame{.file = line.file, .line = line.line, .address = line.offset.value_or(0)};
  json.begin_object()
      .member("place", (line.offset ? "+" : "") + printable(analysis::place_of(frame)))
      .member("path", line.file)
      .member("line", line.line)
      .member("text", printable(line.text.value_or("")));
  write_sample_totals(json, line, line.share);
  json.end();
}

}  // namespace

void write_source_lines(JsonWriter& json, const core::Captures& windows, bool demangle) {
  const counters::SourceLines source = counters::source_lines_of(windows, demangle);
  std::map<std::string, std::string> explanations;
  const auto explain_stall_of = [&](const SampleTotals& totals) {
    explanations.try_emplace(printable(totals.stall), counters::explain_stall(totals.stall_reason));
  };
  json.key("sampled").begin_array();
  std::span<const SampledLine> rest = source.lines;  // in the order of their kernels
  for (const SampledKernel& kernel : source.kernels) {
    std::size_t count = 0;
    while (count < rest.size() && rest[count].kernel == kernel.name) ++count;
    const auto shown = rest.first(std::min(count, most_lines_of_kernel));
    rest = rest.subspan(count);
    json.new_line(1).begin_object().member("name", printable(kernel.name));
    write_sample_totals(json, kernel, kernel.share);
    json.member("linesLeftOut", count - shown.size());
    json.array("lines", shown, 0, write_sampled_line).end();
    explain_stall_of(kernel);
    std::ranges::for_each(shown, explain_stall_of);
  }
  json.end().member("stalls", explanations);
  json.array("changedFiles", source.changed_files, 0,
             [](JsonWriter& list, const std::string& file) { list.value(printable(file)); });
}

}  // namespace gpuprof::exporting
