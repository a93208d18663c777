// HIP 7.2 gives a copy engine's work the end of the barrier before it, if the host has waited for
// the copy. These hooks see the true end, which HIP reads from HSA and then overwrites.
#include "backends/rocm/hook.hpp"
#include "core/inject/got_hooks.hpp"

namespace gpuprof::rocm {
namespace {

using hsa::Word;

std::atomic<const Hip*> engine_library{nullptr};

/// hsa_amd_memory_async_copy ignores the last two arguments, which only its twin has.
template <Hip::EngineCopy* Hip::*original>
int copy_on_engine(Word to, Word to_agent, Word from, Word from_agent, Word bytes, Word count,
                   Word awaited, Word signal, Word engine, Word force) {
  Hook::post_engine_copy({Hook::enclosing_call().correlation, signal});
  return (engine_library.load()->*original)(to, to_agent, from, from_agent, bytes, count, awaited,
                                            signal, engine, force);
}

int read_copy_times(Word signal, hsa::Times* times) {
  const int status = engine_library.load()->engine_copy_times(signal, times);
  if (status == 0) Hook::post_engine_copy({0, signal, times->end});
  return status;
}

}  // namespace

void watch_copy_engines(const Hip& hip) {
  if (hip.engine_copy == nullptr || hip.chosen_engine_copy == nullptr ||
      hip.engine_copy_times == nullptr)
    return;
  engine_library = &hip;
  const auto hook = [](const char* name, auto* replacement) {
    core::hook_got_entry("libamdhip64", name, reinterpret_cast<void*>(replacement));
  };
  hook("hsa_amd_memory_async_copy", copy_on_engine<&Hip::engine_copy>);
  hook("hsa_amd_memory_async_copy_on_engine", copy_on_engine<&Hip::chosen_engine_copy>);
  hook("hsa_amd_profiling_get_async_copy_time", read_copy_times);
}

}  // namespace gpuprof::rocm
