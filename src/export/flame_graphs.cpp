#include "export/flame_graphs.hpp"

#include "analysis/stacks/stack_sums.hpp"
#include "base/escape.hpp"
#include "export/writers.hpp"

namespace gpuprof::exporting {

std::vector<StackTotals> stacks_of(const ExportModel& model) {
  analysis::StackSums sums(model.options.demangle, true);
  for (const Process& process : model.processes)
    model.for_each_part(process, [&](const Process& part) { sums.add(part.timeline); });
  return sums.stacks();
}

std::string leaf_name_of(const StackTotals& stack) {
  return stack.name + (stack.is_backward ? " (backward)" : "");
}

void write_folded(const ExportModel& model, Output& out) {
  // The format has no quotes: a semicolon ends a frame, and a line ends a stack.
  const auto plain = [](const std::string& text) {
    std::string made = printable(text);
    std::ranges::replace(made, ';', ',');
    return made;
  };
  std::map<std::string, std::int64_t> lines;
  for (const StackTotals& stack : stacks_of(model)) {
    if (stack.gpu_ns <= 0) continue;
    std::string line;
    for (const StackFrame& frame : stack.frames) {
      const bool has_line = frame.line != 0;
      line +=
          plain(frame.function.empty() ? analysis::place_of(frame)
                : has_line ? analysis::function_of(frame) + " (" + analysis::place_of(frame) + ")"
                           : analysis::function_of(frame));
      line += ';';
    }
    std::int64_t& sum = lines[line + plain(leaf_name_of(stack))];
    sum = analysis::saturating_add(sum, stack.gpu_ns);
  }
  for (const auto& [line, gpu_ns] : lines) out << line << " " << std::to_string(gpu_ns) << "\n";
}

}  // namespace gpuprof::exporting
