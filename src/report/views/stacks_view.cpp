#include <list>

#include "analysis/formatting/short_names.hpp"
#include "analysis/stacks/stack_sums.hpp"
#include "analysis/stacks/symbolizer.hpp"
#include "report/profile_data.hpp"
#include "report/view_table.hpp"
#include "report/views/shaping.hpp"
#include "report/views/stats_tables.hpp"

namespace gpuprof::report {
namespace {

constexpr const char* no_own_line = "(no line of yours)";

bool has_place(const StackFrame& frame) {
  return !frame.file.empty() || !frame.module.empty();
}

/// A frame of the tree, or a kernel, copy or call at its end.
struct StackNode : CallTotals {
  std::string label;
  std::size_t depth = 0;
  std::list<StackNode> children = {};

  StackNode& child(const std::string& name, const CallTotals& totals) {
    auto found = std::ranges::find(children, name, &StackNode::label);
    if (found == children.end()) found = children.insert(found, StackNode{{}, name, depth + 1});
    analysis::add_totals(*found, totals);
    return *found;
  }
};

void list_stack_nodes(StackNode& parent, const ReportOptions& options,
                      std::vector<StackNode>& lines) {
  parent.children.sort([](const StackNode& left, const StackNode& right) {
    return std::pair(left.gpu_ns, left.wait_ns) > std::pair(right.gpu_ns, right.wait_ns);
  });
  StackNode rest{{}, {}, parent.depth + 1};
  std::size_t listed = 0;
  for (StackNode& node : parent.children) {
    if (options.top != 0 && ++listed > options.top) {
      analysis::add_totals(rest, node);
      continue;
    }
    lines.push_back({node, node.label, node.depth});
    if (node.depth != options.depth) list_stack_nodes(node, options, lines);
  }
  if (listed <= options.top) return;
  rest.label = "(" + std::to_string(listed - options.top) + " more)";
  lines.push_back(std::move(rest));
}

std::vector<StackNode> stack_tree(const std::vector<StackTotals>& stacks,
                                  const ReportOptions& options) {
  StackNode root;
  for (const StackTotals& stack : stacks) {
    StackNode* node = &root;
    for (const StackFrame& frame : stack.frames) {
      if (options.library_frames || !frame.is_library)
        node = &node->child(analysis::label_of(frame), stack);
    }
    if (node == &root) node = &root.child(no_own_line, stack);
    node->child("* " + (options.names == KernelNames::full ? stack.name : short_name(stack.name)) +
                    (stack.is_backward ? " (backward)" : ""),
                stack);
  }
  std::vector<StackNode> lines;
  list_stack_nodes(root, options, lines);
  return lines;
}

template <class Row>
std::vector<Column> call_total_columns(const Rows<Row>& rows, bool in_text, bool in_json) {
  const auto column = [&](const char* title, int width, const char* key, Quantity quantity,
                          auto field) {
    const bool is_shown =
        in_text && width != 0 &&
        (title == std::string_view("GPU") ||
         std::ranges::any_of(*rows, [&](const Row& row) { return row.*field != 0; }));
    return Column{is_shown ? title : "", width,    title,
                  in_json ? key : "",    quantity, member(rows, field)};
  };
  return {
      column("GPU", 10, "gpu_ns", Quantity::time, &CallTotals::gpu_ns),
      column("Kernels", 9, "kernels", Quantity::plain, &CallTotals::kernels),
      column("Operations", 0, "operations", Quantity::plain, &CallTotals::operations),
      column("Copied", 10, "copied_bytes", Quantity::bytes, &CallTotals::copied_bytes),
      column("Waits", 7, "waits", Quantity::plain, &CallTotals::waits),
      column("Waited", 10, "wait_ns", Quantity::time, &CallTotals::wait_ns),
      column("Allocations", 0, "allocations", Quantity::plain, &CallTotals::allocations),
      column("Allocated", 11, "allocated_bytes", Quantity::bytes, &CallTotals::allocated_bytes)};
}

Table call_sites_table(const Rows<CallSite>& rows, const ReportOptions& options) {
  Table table{"call_sites", rows->size(), call_total_columns(rows, true, true),
              "By your own line:"};
  const auto add = [&](const char* title, const char* key, auto read) {
    table.columns.push_back({"", 0, title, key, Quantity::plain, member(rows, read)});
  };
  const auto unless_zero = [](std::uint64_t number) { return number != 0 ? Cell(number) : Cell(); };
  add("Function", "function", [](const CallSite& row) { return unless_empty(row.frame.function); });
  add("File", "file", [](const CallSite& row) { return unless_empty(row.frame.file); });
  add("Line", "line", [=](const CallSite& row) { return unless_zero(row.frame.line); });
  add("Module", "module", [](const CallSite& row) { return unless_empty(row.frame.module); });
  add("Address", "address", [=](const CallSite& row) { return unless_zero(row.frame.address); });
  add("Name", "name", &CallSite::name);
  // A narrow terminal shortens the text around the line before the line itself.
  table.columns.push_back(
      {"Call site, and most of its work", 0, "", "", Quantity::plain,
       member(rows,
              [](const CallSite& row) {
                return has_place(row.frame) ? analysis::place_of(row.frame) : no_own_line;
              }),
       [rows, names = options.names](std::size_t index) {
         const CallSite& row = (*rows)[index];
         const std::string function =
             has_place(row.frame)
                 ? analysis::label_of(row.frame).substr(analysis::place_of(row.frame).size())
                 : "";
         return std::pair(
             std::string(),
             function + ": " + (names == KernelNames::full ? row.name : short_name(row.name)));
       }});
  table.expendable = {"Allocated", "Copied", "Waits", "Waited"};
  if (options.top != 0)
    table.is_in_text = [top = options.top](std::size_t row) { return row < top; };
  return table;
}

Table stack_tree_table(const Rows<StackNode>& lines) {
  Table table{"", lines->size(), call_total_columns(lines, true, false), "As a tree:"};
  table.columns.push_back({"Frame", 0, "", "", Quantity::plain, member(lines, &StackNode::label),
                           [lines](std::size_t row) {
                             return std::pair(std::string((*lines)[row].depth - 1, ' '),
                                              std::string());
                           }});
  table.expendable = {"Allocated", "Copied", "Waits", "Waited"};
  return table;
}

Table stacks_json(const Rows<StackTotals>& rows) {
  Table table{"stacks", rows->size(), call_total_columns(rows, false, true)};
  const auto frames = [](const StackTotals& row) {
    std::vector<std::string> texts;
    texts.reserve(row.frames.size());
    for (const StackFrame& frame : row.frames) {
      texts.push_back((frame.file.empty() ? analysis::place_of(frame)
                                          : frame.file + ":" + std::to_string(frame.line)) +
                      (frame.function.empty() ? "" : " in " + frame.function));
    }
    return texts;
  };
  table.columns.push_back(json_column("name", member(rows, &StackTotals::name)));
  table.columns.push_back(json_column("backward", member(rows, &StackTotals::is_backward)));
  table.columns.push_back(json_column("frames", member(rows, frames)));
  return table;
}

/// Says how to get lines for the call sites that have only an address or a name.
std::optional<Diagnostic> missing_lines(const std::vector<CallSite>& sites) {
  const auto bare = std::ranges::find_if(sites, [](const CallSite& site) {
    return !site.frame.module.empty() && site.frame.line == 0;
  });
  if (bare == sites.end()) return std::nullopt;
  return Diagnostic{"no_line_information", Severity::info, "core",
                    "No lines were found for calls from " + bare->frame.module + ".",
                    analysis::symbolizer() == nullptr
                        ? "Link gpuprof::io (with -Wl,--no-as-needed), or save the profile and use "
                          "`gpuprof report`. Both need a gpuprof that was built with libdw."
                        : "If it has been rebuilt or moved since the run, record again. Otherwise "
                          "compile it with -g, or install its debug file."};
}

Document stacks_view(const Rows<CallSite>& sites, const Rows<StackTotals>& stacks,
                     const ReportOptions& options) {
  Document document;
  document.tables = {call_sites_table(sites, options),
                     stack_tree_table(share(stack_tree(*stacks, options))), stacks_json(stacks)};
  document.if_empty =
      "No call stacks were recorded. Record with --stacks all, or with Options::stacks.";
  document.legend = {
      "Each figure includes what libraries did for that line. * marks a kernel, a copy or an API "
      "call."};
  if (std::ranges::any_of(*sites, [](const CallSite& site) { return !has_place(site.frame); })) {
    document.legend.emplace_back(
        std::string(no_own_line) +
        ": the stack has only libraries' frames. A Python script needs --stacks python or all.");
    document.legend.emplace_back(
        "PyTorch's backward pass has no Python frames; under emit_nvtx it goes to its forward "
        "line.");
  }
  if (const auto diagnostic = missing_lines(*sites)) document.diagnostics.push_back(*diagnostic);
  return document;
}

}  // namespace
}  // namespace gpuprof::report

gpuprof::StackReport gpuprof::Profile::stacks(const ReportOptions& options) const {
  report::check_sort_key(View::stacks, options);
  analysis::StackSums sums(options.demangle, false);
  ReportOptions unsorted = options;
  unsorted.sort.clear();  // which would make events_of load a long profile whole
  auto data = detail::ProfileData::events_of(*this, unsorted);
  if (data) {
    sums.add(data->timeline());
  } else {
    critical_path::for_each_chosen_part(detail::ProfileData::of(*this)->parts(options.attribution),
                                        critical_path::Choice::of(options),
                                        [&](critical_path::ChosenPart& chosen) {
                                          sums.add(chosen.timeline);
                                          return true;
                                        });
    data = detail::ProfileData::totals_of(*this, options);
  }
  std::vector<StackTotals> all = sums.stacks();
  const bool has_any =
      std::ranges::any_of(all, [](const StackTotals& row) { return !row.frames.empty(); });
  std::vector<CallSite> lines = has_any ? sums.call_sites() : std::vector<CallSite>();
  if (!has_any) all.clear();
  report::sort_rows(lines, options.sort,
                    {{"kernels", &CallSite::kernels},
                     {"copied", &CallSite::copied_bytes},
                     {"wait", &CallSite::wait_ns},
                     {"allocated", &CallSite::allocated_bytes}},
                    [](const CallSite& row) { return std::tie(row.frame.file, row.frame.line); });
  const auto sites = report::share(std::move(lines));
  const auto stacks = report::share(std::move(all));
  return {data->report(View::stacks, options,
                       [=] { return report::stacks_view(sites, stacks, options); }),
          *sites, *stacks};
}
