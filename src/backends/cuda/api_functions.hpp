#pragma once

#include <deque>
#include <vector>

#include "backends/cuda/callback_switch.hpp"
#include "core/record/getter_limit.hpp"

namespace gpuprof::cuda {

/// What a function means to the backend, beyond being a call to record. Few of the runtime's have
/// an action, because they call the driver's, whose callbacks then fire too.
enum class Action : std::uint8_t {
  none,
  launch_kernel,
  launch_graph,
  launch_host_function,
  add_stream_callback,
  begin_capture,
  end_capture,
  copy_and_wait,
  other_memory_work,
  allocate_managed,
  create_memory,
  import_memory,
  map_memory,
  unmap_memory,
  record_event,
  record_context_event,
  stream_wait_event,
  synchronise_event,
  synchronise_stream,
  synchronise_context,
  query_event,
  query_stream,
  start_profiler,
  stop_profiler,
};

/// One function of the CUDA runtime or driver. Each version of a function is one of these.
///
/// A framework evicts this from the cache between two launches, so all that a callback usually
/// reads is in the first cache line.
struct alignas(64) ApiFunction {
  ApiFunction(const Cupti& cupti, CUpti_CallbackDomain domain, CUpti_CallbackId id,
              std::string_view versioned_name);

  bool of_runtime;
  bool is_getter;
  bool takes_stack;
  bool returns_status;
  bool per_thread_stream;    // a null stream is the thread's default stream, not the legacy one
  bool has_later_signature;  // the name ends in _v2
  Action action;
  detail::Site site{};
  CallbackSwitch callback;
  core::GetterLimit limit;
  std::string name;  // as a programmer spells it
};

/// The functions that the loaded CUPTI knows.
class ApiFunctions {
 public:
  explicit ApiFunctions(const Cupti& cupti);

  /// Null for a function that gpuprof does not trace.
  ApiFunction* find(CUpti_CallbackDomain domain, CUpti_CallbackId id) const {
    const auto& by_id = domain == CUPTI_CB_DOMAIN_RUNTIME_API ? runtime_ : driver_;
    return id < by_id.size() ? by_id[id] : nullptr;
  }

  /// Adds or drops a need for the callbacks of the functions with these actions, or else of all.
  void set_need(CallbackSwitch::Need need, bool needed, std::initializer_list<Action> actions = {});

  void subscribe(CUpti_SubscriberHandle subscriber);

 private:
  std::deque<ApiFunction> all_;
  std::vector<ApiFunction*> runtime_;
  std::vector<ApiFunction*> driver_;
};

}  // namespace gpuprof::cuda
