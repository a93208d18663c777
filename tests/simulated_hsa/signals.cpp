// Signals, their time stamps, and the thread that calls their handlers.
#include <algorithm>
#include <mutex>
#include <utility>

#include "simulated_hsa/machine.hpp"

using namespace simulated_hsa;

namespace {

struct Handlers {
  std::mutex mutex;
  std::vector<std::function<bool()>> waiting;  // each returns whether it is done with
};

Handlers& handlers() {
  static auto* const all = new Handlers;
  return *all;
}

template <class Times>
hsa_status_t answer_times(hsa_signal_t signal, Times* out) {
  // The real runtime translates the stamps of an unfinished signal into nonsense.
  if (state_of(signal).end_ts == 0) return answer(out, Times{1ULL << 63, 1ULL << 63});
  return answer(out, Times{state_of(signal).start_ts, state_of(signal).end_ts});
}

}  // namespace

bool simulated_hsa::meets(hsa_signal_condition_t condition, std::int64_t value,
                          std::int64_t reference) {
  switch (condition) {
    case HSA_SIGNAL_CONDITION_EQ: return value == reference;
    case HSA_SIGNAL_CONDITION_NE: return value != reference;
    case HSA_SIGNAL_CONDITION_LT: return value < reference;
    default: return value >= reference;
  }
}

void simulated_hsa::start_handler_thread() {
  std::thread([] {
    std::vector<std::function<bool()>> watched;
    wait_until([&] {
      {
        const std::lock_guard lock(handlers().mutex);
        for (auto& added : std::exchange(handlers().waiting, {}))
          watched.push_back(std::move(added));
      }
      std::erase_if(watched, [](const auto& try_handler) { return try_handler(); });
      return false;
    });
  }).detach();
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

hsa_status_t hsa_amd_signal_async_handler(hsa_signal_t signal, hsa_signal_condition_t condition,
                                          hsa_signal_value_t reference,
                                          hsa_amd_signal_handler handler, void* data) {
  const std::lock_guard lock(handlers().mutex);
  handlers().waiting.emplace_back([=] {
    const std::int64_t value = value_of(signal);
    return meets(condition, value, reference) && !handler(value, data);
  });
  return ok;
}

hsa_status_t hsa_signal_create(hsa_signal_value_t value, std::uint32_t, const hsa_agent_t*,
                               hsa_signal_t* out) {
  if (out == nullptr) return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  auto* state = new amd_signal_t{};
  state->value = value;
  return answer(out, state);
}

hsa_status_t hsa_amd_signal_create(hsa_signal_value_t value, std::uint32_t, const hsa_agent_t*,
                                   std::uint64_t, hsa_signal_t* out) {
  return hsa_signal_create(value, 0, nullptr, out);
}

// Kept, since a queue or a handler may still look at it.
hsa_status_t hsa_signal_destroy(hsa_signal_t) {
  return ok;
}

hsa_signal_value_t hsa_signal_load_relaxed(hsa_signal_t signal) {
  return value_of(signal);
}

void hsa_signal_store_screlease(hsa_signal_t signal, hsa_signal_value_t value) {
  __atomic_store_n(&state_of(signal).value, value, __ATOMIC_RELEASE);
}
void hsa_signal_store_relaxed(hsa_signal_t signal, hsa_signal_value_t value) {
  hsa_signal_store_screlease(signal, value);
}
void hsa_signal_silent_store_relaxed(hsa_signal_t signal, hsa_signal_value_t value) {
  hsa_signal_store_screlease(signal, value);
}
void hsa_signal_add_relaxed(hsa_signal_t signal, hsa_signal_value_t value) {
  __atomic_fetch_add(&state_of(signal).value, value, __ATOMIC_ACQ_REL);
}
void hsa_signal_subtract_relaxed(hsa_signal_t signal, hsa_signal_value_t value) {
  hsa_signal_add_relaxed(signal, -value);
}

hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t signal, hsa_signal_condition_t condition,
                                             hsa_signal_value_t reference, std::uint64_t timeout_ns,
                                             hsa_wait_state_t) {
  const std::uint64_t start = now_ns();
  std::int64_t value = 0;
  wait_until([&] {
    return meets(condition, value = value_of(signal), reference) || now_ns() - start > timeout_ns;
  });
  return value;
}

hsa_status_t hsa_amd_profiling_get_dispatch_time(hsa_agent_t, hsa_signal_t signal,
                                                 hsa_amd_profiling_dispatch_time_t* out) {
  return answer_times(signal, out);
}
hsa_status_t hsa_amd_profiling_get_async_copy_time(hsa_signal_t signal,
                                                   hsa_amd_profiling_async_copy_time_t* out) {
  return answer_times(signal, out);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
