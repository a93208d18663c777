#include <sstream>

#include "analysis/counters/source_lines.hpp"
#include "analysis/formatting/short_names.hpp"
#include "report/profile_data.hpp"
#include "report/views/shaping.hpp"
#include "report/views/stats_tables.hpp"

namespace gpuprof::report {
namespace {

/// With fewer samples than this, a kernel's shares are uncertain by five points or more.
constexpr std::uint64_t enough_samples = 100;

std::string sampled_place(const SampledLine& line) {
  std::ostringstream place;
  place.imbue(std::locale::classic());
  if (line.offset) {
    place << "+0x" << std::hex << *line.offset;
  } else {
    place << line.file.substr(line.file.rfind('/') + 1) << ':' << line.line;
  }
  return place.str();
}

template <class Row>
void add_sample_columns(Table& table, const Rows<Row>& rows, bool in_csv) {
  const auto add = [&](const char* title, const char* key, auto read) {
    table.columns.push_back({"", 0, in_csv ? title : "", key, Quantity::plain, member(rows, read)});
  };
  add("Samples", "samples", &Row::samples);
  add("Share", "share", &Row::share);
  add("Stall", "stall", &Row::stall);
  add("Stall reason", "stall_reason", &Row::stall_reason);
  add("Stall share", "stall_share", &Row::stall_share);
}

Table all_lines_table(const Rows<SampledLine>& rows) {
  Table table{"lines", rows->size(), {}};
  const auto add = [&](const char* title, const char* key, auto read) {
    table.columns.push_back({"", 0, title, key, Quantity::plain, member(rows, read)});
  };
  add("Name", "kernel", &SampledLine::kernel);
  add("File", "file", [](const SampledLine& row) { return unless_empty(row.file); });
  add("Line", "line", [](const SampledLine& row) { return row.offset ? Cell() : Cell(row.line); });
  add("Offset", "offset", &SampledLine::offset);
  add_sample_columns(table, rows, true);
  add("Text", "text", [](const SampledLine& row) { return row.text ? Cell(*row.text) : Cell(); });
  return table;
}

Table sampled_kernels_table(const Rows<SampledKernel>& rows) {
  Table table{"kernels", rows->size(), {json_column("name", member(rows, &SampledKernel::name))}};
  add_sample_columns(table, rows, false);
  table.columns.push_back(json_column("launches", member(rows, &SampledKernel::launches)));
  table.columns.push_back(json_column("gpu_ns", member(rows, &SampledKernel::gpu_ns)));
  return table;
}

std::string stall_text(const SampleTotals& totals) {
  return totals.stall + " " + share_text(totals.stall_share);
}

Table kernel_lines_table(const Rows<SampledLine>& rows, const SampledKernel& kernel,
                         const std::string& name) {
  Table table{
      "",
      rows->size(),
      {{"Share", 8, "", "", Quantity::plain,
        member(rows,
               [](const SampledLine& row) { return with_decimals(100 * row.share, 1) + "%"; })},
       {"Samples", 10, "", "", Quantity::plain, member(rows, &SampledLine::samples)},
       {"Main stall", 29, "", "", Quantity::plain, member(rows, stall_text)},
       {rows->front().offset ? "Instruction" : "Line", 0, "", "", Quantity::plain,
        member(rows, sampled_place),
        [rows](std::size_t row) {
          const std::optional<std::string>& text = (*rows)[row].text;
          constexpr std::size_t widest = 160;
          return std::pair(std::string(), text ? "  " + without_middle(*text, widest) : "");
        },
        true}}};
  table.heading = name + ": ";
  if (kernel.gpu_ns)
    table.heading +=
        time_text(*kernel.gpu_ns) + " in " + counted(kernel.launches, "launch", "launches") + ", ";
  table.heading +=
      share_text(kernel.share) + " of all samples. Main stall: " + stall_text(kernel) + ".";
  table.expendable = {"Samples"};
  return table;
}

/// The lines that text shows of a kernel's. By default those under 1% are left out, and of bare
/// instructions all but three.
std::vector<SampledLine> shown_lines(const std::vector<SampledLine>& all, const std::string& kernel,
                                     const ReportOptions& options) {
  const bool is_chosen = options.top == 0 || list_limit(options) != 0;
  std::vector<SampledLine> shown;
  for (auto line = std::ranges::find(all, kernel, &SampledLine::kernel);
       line != all.end() && line->kernel == kernel; ++line) {
    if (options.top != 0 && shown.size() == options.top) break;
    if (!is_chosen && !shown.empty() && (line->share < 0.01 || (line->offset && shown.size() >= 3)))
      break;
    shown.push_back(*line);
  }
  return shown;
}

void note_source_limits(Document& document, const counters::SourceLines& source,
                        std::span<const SampledKernel> shown) {
  const auto note = [&](const char* code, std::string message, const char* fix) {
    document.diagnostics.push_back({code, Severity::info, "cuda", std::move(message), fix});
  };
  std::set<std::string_view> with_lines;
  for (const SampledLine& line : source.lines) {
    if (!line.offset) with_lines.insert(line.kernel);
  }
  if (const std::uint64_t bare = source.kernels.size() - with_lines.size()) {
    note("no_line_information",
         counted(bare, "kernel has", "kernels have") +
             " no line information, so the samples are by instruction offset.",
         "Compile your own kernels with -lineinfo, in nvcc, NVRTC or CuPy's options. NVIDIA's and "
         "PyTorch's "
         "own have none; `cuobjdump -sass` shows the instruction at an offset.");
  }
  if (const auto few = static_cast<std::uint64_t>(std::ranges::count_if(
          shown, [](const SampledKernel& one) { return one.samples < enough_samples; }))) {
    note("few_samples",
         counted(few, "kernel has", "kernels have") + " under " + std::to_string(enough_samples) +
             " samples, so the shares there are rough.",
         "Run more steps, or lower --pc-sampling-period.");
  }
  for (const std::string& file : source.changed_files)
    note("source_changed", file + " has changed since the run, so its text is not shown.",
         "Record again.");
  if (source.is_cut) {
    note("samples_without_times",
         "This profile is part of a longer recording. PC samples have no times, so those within 10 "
         "s of its ends may be on the wrong side.",
         "Open a window of its own around the work.");
  }
}

Document source_view(const std::shared_ptr<const counters::SourceLines>& source,
                     const ReportOptions& options) {
  Document document;
  document.tables = {all_lines_table({source, &source->lines}),
                     sampled_kernels_table({source, &source->kernels})};
  document.if_empty =
      "No PC samples were recorded. On NVIDIA, record with --pc-sampling, or with "
      "Options::counters.pc_sampling.";
  const auto shown = std::span(source->kernels)
                         .first(options.top == 0 ? source->kernels.size()
                                                 : std::min(options.top, source->kernels.size()));
  ShortNames names;
  for (const SampledKernel& kernel : shown) names.add(kernel.name);
  std::map<std::string, std::string> stalls;  // their reasons, by their words
  std::uint64_t hidden_lines = source->lines.size();
  for (const SampledKernel& kernel : shown) {
    const auto lines = share(shown_lines(source->lines, kernel.name, options));
    document.tables.push_back(kernel_lines_table(lines, kernel,
                                                 options.names == KernelNames::full
                                                     ? kernel.name
                                                     : names.fit(kernel.name, usual_name_width)));
    hidden_lines -= lines->size();
    stalls[kernel.stall] = kernel.stall_reason;
    for (const SampledLine& line : *lines) stalls[line.stall] = line.stall_reason;
  }
  document.legend = {
      "A line's share is of its kernel's samples. A wait counts for the line that needs the "
      "result, which may come after the line that loads it."};
  for (const auto& [words, reason] : stalls) {
    if (const std::string explanation = counters::explain_stall(reason); !explanation.empty())
      document.legend.push_back(std::string(words).append(": ").append(explanation));
  }
  if (hidden_lines != 0) {
    const std::uint64_t hidden_kernels = source->kernels.size() - shown.size();
    document.legend.push_back(
        counted(hidden_lines, "more line or instruction is", "more lines or instructions are") +
        " left out" +
        (hidden_kernels != 0 ? ", with " + counted(hidden_kernels, "kernel", "kernels") : "") +
        ". --top 0 shows all.");
  }
  note_source_limits(document, *source, shown);
  return document;
}

}  // namespace
}  // namespace gpuprof::report

gpuprof::SourceReport gpuprof::Profile::source(const ReportOptions& options) const {
  const auto source = std::make_shared<counters::SourceLines>(
      counters::source_lines_of(detail::ProfileData::of(*this)->windows(), options.demangle));
  const Summary traced = summary({.demangle = options.demangle});
  std::map<std::string_view, const ActivityStats*> by_name;
  for (const ActivityStats& row : traced.gpu_activities) by_name.emplace(row.name, &row);
  for (SampledKernel& kernel : source->kernels) {
    const auto found = by_name.find(kernel.name);
    if (found == by_name.end()) continue;
    kernel.launches = found->second->calls;
    if (const auto& time = found->second->time) kernel.gpu_ns = time->total_ns;
  }
  return {detail::ProfileData::totals_of(*this)->report(
              View::source, options, [=] { return report::source_view(source, options); }),
          source->kernels, source->lines};
}
