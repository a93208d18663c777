#pragma once

namespace gpuprof::run {

/// Makes the objects that are loaded by now call `before` ahead of _exit and _Exit, which skip exit
/// handlers. That is how Python's worker processes end. `before` may run in a signal handler, or in
/// the child of a vfork.
void hook_immediate_exits(void (*before)() noexcept);

}  // namespace gpuprof::run
