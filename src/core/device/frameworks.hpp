// What is known about the scopes and threads of PyTorch and XLA.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace gpuprof::core {

/// A scope's name without what a framework adds to each call: the number of ProfilerStep#5,
/// PyTorch's ", seq = 7, op_id = 9, sizes = ...", and XLA's "#key=value#".
std::string_view without_detail(std::string_view scope);

/// Whether a thread of this name, or one whose outermost scope has this name, runs work for another
/// thread that waits meanwhile.
bool is_worker_thread(std::string_view thread);
bool is_worker_scope(std::string_view scope);

/// Whether a scope's name suggests that its thread waits for such a worker.
bool may_wait_for_worker(std::string_view scope);

/// The 7 of "aten::mm, seq = 7", which the operator's backward pass has too.
std::optional<std::uint64_t> sequence_number_in(std::string_view scope);
bool is_backward_scope(std::string_view scope);

/// Whether this scope is one operator of a library, such as aten::mm.
bool is_operator_scope(std::string_view scope);

/// Whether a framework compiles code in this scope.
bool is_compiler_scope(std::string_view scope);

/// Whether this scope comes once at the end of each training step.
bool ends_training_step(std::string_view scope);

}  // namespace gpuprof::core
