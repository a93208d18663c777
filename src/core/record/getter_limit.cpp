#include "core/record/getter_limit.hpp"

namespace gpuprof::core {
namespace {

/// This happens once for a getter in a window, so the journal's lock is affordable.
void declare_partial(Sink sink, std::string_view name) noexcept {
  try {
    sink.note(PartialCalls{name});
    sink.diagnose(
        {"getters_limited", Severity::info, "core",
         "To keep the overhead low, getters such as cudaGetDevice were recorded only for "
         "their first 1000 calls. The time of later ones counts as host code.",
         "Record again with Options::api_calls set to all, which can triple the overhead."});
  } catch (const std::exception&) {
    sink.drop();
  }
}

}  // namespace

bool GetterLimit::admit(Sink sink, std::string_view name) noexcept {
  std::uint64_t seen = state_.load();
  std::uint32_t calls = 0;
  do {
    calls = seen >> 32 == raw(sink.window) ? static_cast<std::uint32_t>(seen) : 0;
    if (calls == max_calls) return false;
  } while (!state_.compare_exchange_weak(seen, state_of(sink, calls + 1)));
  if (calls + 1 == max_calls) declare_partial(sink, name);
  return true;
}

void GetterLimit::exhaust(Sink sink, std::string_view name) noexcept {
  const std::uint64_t exhausted = state_of(sink, max_calls);
  if (state_.exchange(exhausted) != exhausted) declare_partial(sink, name);
}

}  // namespace gpuprof::core
