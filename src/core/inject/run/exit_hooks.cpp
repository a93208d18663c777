// By rewriting entries of global offset tables. Preloading a library would do the same, but to
// every program of a run, and it breaks those that bring a newer C++ runtime or AddressSanitizer.
#include "core/inject/run/exit_hooks.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>

#include "core/inject/got_hooks.hpp"

namespace gpuprof::run {
namespace {

std::atomic<void (*)() noexcept> before_exit{nullptr};
std::atomic<long> exiting_thread{0};

[[noreturn]] void hooked_exit(int status) {
  // In a program that is not position-independent, our own call can lead back here.
  if (exiting_thread.exchange(gettid()) == gettid()) syscall(SYS_exit_group, status);
  before_exit.load()();
  _exit(status);
}

}  // namespace

void hook_immediate_exits(void (*before)() noexcept) {
  before_exit = before;
  for (const char* name : {"_exit", "_Exit"})
    core::hook_got_entry("", name, reinterpret_cast<void*>(hooked_exit));
}

}  // namespace gpuprof::run
