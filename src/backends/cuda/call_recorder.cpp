#include "backends/cuda/call_recorder.hpp"

#include <unistd.h>

#include <bit>
#include <utility>

#include "backends/nvtx/nccl_calls.hpp"
#include "base/threads.hpp"
#include "core/device/kernel_names.hpp"
#include "core/record/host_clock.hpp"
#include "core/record/stacks/call_stacks.hpp"
#include "core/record/task_scopes.hpp"

namespace gpuprof::cuda {
namespace {

[[gnu::noinline]] bool launches_nccl_kernel(const Callback& call) {
  return call.function.action == Action::launch_kernel &&
         (call.data.symbolName == nullptr || core::is_communication_kernel(call.data.symbolName));
}

using namespace core;

/// What a call's entry passes to its return, in the word that CUPTI keeps for that. The word is
/// zero if the callback was enabled during the call.
struct Entry {
  static constexpr std::uint64_t window_mask = (1U << 12) - 1;
  static constexpr std::uint64_t stamp_mask = (std::uint64_t{1} << 49) - 1;  // two days at 3 GHz

  std::uint64_t seen : 1;
  std::uint64_t in_window : 1;
  std::uint64_t is_recorded : 1;
  std::uint64_t window : 12;
  std::uint64_t start : 49;
};

struct CallingThread {
  ThreadId id{};
  int own_calls = 0;

  WindowId window{};  // to which the other members apply
  bool in_runtime_call = false;
  bool in_exhausted_getter = false;
  std::uint32_t runtime_correlation = 0;  // of the current runtime call, or else of the last
};
// The library's thread-local storage is static already, so this only saves a call to the loader.
[[gnu::tls_model("initial-exec")]] constinit thread_local CallingThread calling_thread;

}  // namespace

CallRecorder::OwnCalls::OwnCalls() {
  ++calling_thread.own_calls;
}

CallRecorder::OwnCalls::~OwnCalls() {
  --calling_thread.own_calls;
}

void CallRecorder::start(ApiFunctions& functions, Sink sink, ApiCalls calls) {
  functions.set_need(CallbackSwitch::for_recording, true);
  limits_getters_ = calls == ApiCalls::adaptive;
  repeated_id_ = false;
  sink_ = sink;
  recording_ = true;
}

void CallRecorder::stop(ApiFunctions& functions) {
  recording_ = false;
  functions.set_need(CallbackSwitch::for_recording, false);
}

void CallRecorder::record(Callback& callback) {
  if (calling_thread.id == ThreadId::none) {
    calling_thread.id = this_thread_id();
    calling_thread.own_calls += on_our_thread() ? 1 : 0;
  }
  callback.entering() ? enter(callback) : leave(callback);
}

/// Counts a call that the program itself made, and returns whether to record it.
bool CallRecorder::is_admitted(ApiFunction& function, Sink sink) const {
  if (!function.is_getter || !limits_getters_) return true;
  const bool admitted = function.limit.admit(sink, function.name);
  // Adding the need again undoes a drop by a thread that was still in the window before.
  admitted ? function.callback.add_need(CallbackSwitch::for_recording)
           : function.callback.drop_need(CallbackSwitch::for_recording);
  return admitted;
}

void CallRecorder::enter(Callback& callback) {
  CallingThread& thread = calling_thread;
  ApiFunction& function = callback.function;
  function.callback.entered(thread.id);
  Entry entry{.seen = 1};
  if (thread.own_calls == 0 && recording_) {
    const Sink sink = callback.sink = sink_;
    const std::uint32_t id = callback.data.correlationId;
    callback.correlation = widener_.widen(id);
    if (thread.window != sink.window) thread = {.id = thread.id, .window = sink.window};
    entry.in_window = 1;
    entry.window = raw(sink.window) & Entry::window_mask;

    if (thread.in_runtime_call && (!function.of_runtime || id == thread.runtime_correlation)) {
      // Once the runtime's getter is not traced, its driver calls would pass for the program's.
      if (thread.in_exhausted_getter && function.is_getter) {
        function.limit.exhaust(sink, function.name);
        function.callback.drop_need(CallbackSwitch::for_recording);
      }
    } else {
      entry.is_recorded = is_admitted(function, sink) ? 1 : 0;
      if (function.of_runtime) {
        if (std::exchange(thread.runtime_correlation, id) == id) repeated_id_ = true;
        thread.in_runtime_call = true;
        thread.in_exhausted_getter = entry.is_recorded == 0;
      }
      if (entry.is_recorded != 0) TaskScopes::follow();
      if (nvtx::NcclCalls::is_launching() && launches_nccl_kernel(callback)) [[unlikely]]
        nvtx::NcclCalls::on_launch(sink, callback.correlation);
      if (function.takes_stack && CallStacks::are_on())
        CallStacks::entering(sink, callback.correlation);
      entry.start = static_cast<std::uint64_t>(raw(HostClock::now())) & Entry::stamp_mask;
    }
  }
  *callback.data.correlationData = std::bit_cast<std::uint64_t>(entry);
}

void CallRecorder::leave(Callback& callback) {
  const auto entry = std::bit_cast<Entry>(*callback.data.correlationData);
  if (entry.seen == 0) return;
  CallingThread& thread = calling_thread;
  ApiFunction& function = callback.function;
  const Sink sink = sink_;
  if (entry.in_window != 0 && entry.window == (raw(sink.window) & Entry::window_mask)) {
    callback.sink = sink;
    callback.correlation = widener_.widen(callback.data.correlationId);
  }
  callback.is_recorded = callback.sink && entry.is_recorded != 0;
  if (callback.is_recorded) {
    const std::int64_t end = raw(HostClock::now());
    auto length = static_cast<std::int64_t>((static_cast<std::uint64_t>(end) - entry.start) &
                                            Entry::stamp_mask);
    if (length > end) length = 0;  // the thread moved to a core whose counter is slightly behind
    if (function.takes_stack && CallStacks::are_on()) CallStacks::returning(sink);
    const StringId name = Buffer::name_id(sink.window, function.site, function.name.c_str(), true);
    if (name == StringId::none) {
      sink.drop();
    } else {
      sink.write(Call{sink.source, name, callback.correlation, Stamp{end - length}, length,
                      callback.status()});
    }
  }
  const bool is_outermost = entry.is_recorded != 0 || thread.in_exhausted_getter;
  if (function.of_runtime && entry.in_window != 0 && is_outermost) thread.in_runtime_call = false;
  function.callback.returning(thread.id);
}

}  // namespace gpuprof::cuda
