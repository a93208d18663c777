// Finds where Python threads are during long stretches between their calls, without signals.
//
// The drain thread copies a thread's frames, which it cannot trust: their code may be freed at any
// time. At its next call, the thread itself keeps the outer frames that are still on its stack, and
// so alive, and records those at the lines where they were.
#pragma once

#include "core/record/sink.hpp"
#include "core/record/stacks/stack_table.hpp"

namespace gpuprof::core::host_sampler {

/// Threads beyond this many take the place of the one that has been quiet longest.
inline constexpr std::size_t max_threads = 64;

// On the program's threads, around each call that gets a stack.
void on_entry(Sink sink, StackTable& table, const char* python_state);
void on_return(Stamp now) noexcept;

/// On the drain thread, about every 10 ms.
void sample(const StackTable& table);

}  // namespace gpuprof::core::host_sampler
