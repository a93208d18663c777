// How one entry of a dispatch table is hooked.
#pragma once

#include <algorithm>
#include <tuple>

#include "backends/opencl/dispatch.hpp"
#include "backends/opencl/recorder.hpp"

namespace gpuprof::opencl {

/// One call that is passing through a hook. Calling it calls the real function, and records that.
template <class Result, class... Args>
class HookedCall : public CallRecord {
 public:
  using Function = Result(CL_API_CALL*)(Args...);

  HookedCall(const Dispatch& table, Function real, detail::Site& site, const char* name)
      : CallRecord(Recorder::hook_sink(), site, name), cl(table), function_(real) {}

  Result operator()(Args... args) {
    return timed([&](Args... given) { return function_(given...); }, args...);
  }

  /// Records `body`, which has the function's signature, as this call.
  template <class Body>
  Result timed(Body&& body, Args... args) {
    if (!sink()) return body(args...);
    std::tuple<Args...> arguments(args...);
    auto& last = std::get<sizeof...(Args) - 1>(arguments);
    cl_int own_status = CL_SUCCESS;
    if constexpr (std::is_same_v<decltype(last), cl_int*&>) {
      if (last == nullptr) last = &own_status;
    }
    begin();
    if constexpr (std::is_void_v<Result>) {
      std::apply(body, arguments);
      end(std::nullopt);
    } else {
      Result result = std::apply(body, arguments);
      if constexpr (std::is_same_v<Result, cl_int>) {
        status = result;
      } else if constexpr (std::is_same_v<decltype(last), cl_int*&>) {
        status = *last;
      }
      end(status);
      return result;
    }
  }

  Function function() const { return function_; }

  /// Whether the call was recorded and succeeded.
  bool succeeded() const { return status == CL_SUCCESS; }

  const Dispatch& cl;
  std::optional<cl_int> status;

 private:
  Function function_;
};

template <std::size_t N>
struct FunctionName {
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): the type of a literal
  constexpr FunctionName(const char (&literal)[N]) { std::copy_n(literal, N, text.begin()); }
  std::array<char, N> text{};
};

/// The behaviour of most hooks: make the call.
struct PassOn {
  auto operator()(auto& call, auto... args) const { return call(args...); }
};

/// Finds the real functions by the first handle among the arguments.
struct ByHandle {
  static const Dispatch& next(const void* handle, auto...) { return NextTables::of(handle); }
  static const Dispatch& next(cl_uint count, const cl_event* events) {
    return count != 0 && events != nullptr ? NextTables::of(events[0]) : NextTables::at(0);
  }
};

/// For calls that take no handle: a hook of its own for each table.
template <std::size_t Slot>
struct BySlot {
  static const Dispatch& next(auto...) { return NextTables::at(Slot); }
};

/// Calls use(BySlot<slot>{}).
template <std::size_t Slot = 0>
void with_route(std::size_t slot, auto use) {
  if (slot == Slot) {
    use(BySlot<Slot>{});
  } else if constexpr (Slot + 1 < NextTables::capacity) {
    with_route<Slot + 1>(slot, use);
  }
}

template <auto Member, FunctionName Name, class Behaviour, class Route, class Result, class... Args>
void set_hook(Result(CL_API_CALL*& entry)(Args...)) {
  if (entry == nullptr) return;
  entry = [](Args... args) -> Result {
    static detail::Site site;
    const Dispatch& cl = Route::next(args...);
    HookedCall<Result, Args...> call(cl, cl.*Member, site, Name.text.data());
    return Behaviour{}(call, args...);
  };
}

/// Hooks one entry. The behaviour is a stateless callable that gets the HookedCall and the
/// arguments.
template <auto Member, FunctionName Name, class Route = ByHandle, class Behaviour = PassOn>
void hook(Dispatch& table, Behaviour = {}) {
  set_hook<Member, Name, Behaviour, Route>(table.*Member);
}

#define GPUPROF_CL(function) &Dispatch::function, #function

using QueueCreation =
    HookedCall<cl_command_queue, cl_context, cl_device_id, const cl_queue_properties*, cl_int*>;

/// The behaviour of clCreateCommandQueueWithProperties, and of the extension that it came from.
cl_command_queue create_profiled_queue(QueueCreation& call, cl_context context, cl_device_id device,
                                       const cl_queue_properties* properties, cl_int* status);

// Each of these hooks one group of entries. Null entries stay null.
void hook_plain_calls(Dispatch& table, std::size_t slot);
void hook_queues_and_events(Dispatch& table);
void hook_enqueues(Dispatch& table);
void hook_allocations(Dispatch& table);
void hook_extension_lookups(Dispatch& table, std::size_t slot);

/// `functions` with all hooks in place. They call on to NextTables::at(slot).
inline Dispatch with_hooks(Dispatch functions, std::size_t slot) {
  hook_plain_calls(functions, slot);
  hook_queues_and_events(functions);
  hook_enqueues(functions);
  hook_allocations(functions);
  hook_extension_lookups(functions, slot);
  return functions;
}

}  // namespace gpuprof::opencl
