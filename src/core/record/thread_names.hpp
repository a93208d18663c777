#pragma once

#include "core/capture/ids.hpp"

namespace gpuprof::core {

/// Notes the names that living threads were given with set_thread_name.
void note_chosen_thread_names(WindowId window);

/// In a forked child, where the threads are gone and the lock may be held.
void forget_thread_names() noexcept;

}  // namespace gpuprof::core
