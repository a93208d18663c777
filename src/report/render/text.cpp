#include <utility>

#include "core/device/kernel_names.hpp"
#include "report/render/text_writer.hpp"
#include "report/views/notes.hpp"

namespace gpuprof::report {
namespace {

void add_kernels(const analysis::Totals& totals, bool demangled, ShortNames& kernels) {
  std::vector<bool> seen(totals.names.size());
  for (const analysis::Totals::Scope& scope : totals.scopes) {
    for (const auto& [key, row] : scope.own) {
      if (key.kind != ActivityKind::kernel || seen[key.name]) continue;
      seen[key.name] = true;
      const std::string& mangled = totals.names[key.name];
      kernels.add(demangled ? core::demangle(mangled) : mangled, mangled);
    }
  }
}

void write_paragraph(TextWriter& writer, const std::vector<std::string>& lines) {
  if (!lines.empty()) writer.write_line({});
  for (const std::string& line : lines) writer.write_line(line);
}

}  // namespace

void write_text(std::ostream& out, const Document& document, const analysis::Timeline& timeline,
                const ReportOptions& options, std::string cost) {
  TextWriter writer(out, options);
  if (writer.shortens_names()) add_kernels(timeline.totals, options.demangle, writer.kernels);
  for (const std::string& line : document.lead) writer.write_line(line);
  if (document.tables.front().rows == 0 && !document.has_rows) {
    writer.write_line(document.if_empty);
  } else {
    bool first = document.lead.empty();
    for (const Table& table : document.tables) {
      if (table.rows == 0 || table.columns_with(&Column::table_title).empty()) continue;
      if (!std::exchange(first, false)) writer.write_line({});
      writer.write_table(table);
    }
    std::vector<std::string> legend = document.legend;
    for (std::string& omission : writer.omissions()) legend.push_back(std::move(omission));
    write_paragraph(writer, legend);
  }
  std::vector<std::string> notes = notes_on(document, timeline);
  if (!cost.empty()) notes.push_back(std::move(cost));
  write_paragraph(writer, notes);
}

}  // namespace gpuprof::report
