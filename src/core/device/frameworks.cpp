#include "core/device/frameworks.hpp"

#include <algorithm>

#include "base/pattern.hpp"

#include "base/decimal.hpp"

namespace gpuprof::core {

std::string_view without_detail(std::string_view scope) {
  constexpr std::string_view step = "ProfilerStep";
  if (scope.starts_with(step) && scope.substr(step.size()).starts_with('#')) return step;
  if (scope.find('=') == std::string_view::npos) return scope;
  std::size_t end = scope.size();
  for (const std::string_view key :
       {", seq = ", ", stashed seq = ", ", op_id = ", ", sizes = ", ", input_op_ids = "})
    end = std::min(end, scope.find(key));
  if (const std::size_t mark = scope.find('#');
      scope.ends_with('#') && scope.find('=', mark) != std::string_view::npos)
    end = std::min(end, mark - (scope.substr(0, mark).ends_with(':') ? 1 : 0));
  return end != 0 ? scope.substr(0, end) : scope;
}

// Kineto calls the thread "thread 1106 (pt_autograd_0)".
bool is_worker_thread(std::string_view thread) {
  return has_any(thread, {"pt_autograd_"});
}

bool is_worker_scope(std::string_view scope) {
  return scope.starts_with("autograd::engine::evaluate_function");
}

bool may_wait_for_worker(std::string_view scope) {
  return has_any(scope, {"backward", "Backward", "bwd"}) && !is_worker_scope(scope);
}

std::optional<std::uint64_t> sequence_number_in(std::string_view scope) {
  constexpr std::string_view mark = ", seq = ";
  const std::size_t at = scope.find(mark);
  if (at == std::string_view::npos) return std::nullopt;
  scope.remove_prefix(at + mark.size());
  return parse_unsigned(scope.substr(0, scope.find(',')));
}

bool is_backward_scope(std::string_view scope) {
  return without_detail(scope).find("Backward") != std::string_view::npos;
}

bool is_operator_scope(std::string_view scope) {
  return has_any(scope, {"aten::", "autograd::", "Backward0", "Optimizer.",
                         "c10d::", "nccl:", "NCCL:", "CCCL:", "cuBLAS:"});
}

bool is_compiler_scope(std::string_view scope) {
  return has_any(
      scope, {"XlaCompile", "XlaPass", "XlaEmit", "XlaOptimize", "XlaAutotun", "(dynamo_timed)"});
}

bool ends_training_step(std::string_view scope) {
  return scope.starts_with("Optimizer.step#");
}

}  // namespace gpuprof::core
