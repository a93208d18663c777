#include "backends/cuda/host_functions.hpp"

#include <cupti.h>

#include <algorithm>

#include "core/record/host_clock.hpp"

namespace gpuprof::cuda {

/// Stands in for a function whose last parameter, after the leading ones, is its user data.
template <class... Leading>
struct HostFunctions::Wrapper {
  void (*function)(Leading..., void*);
  void* user_data;
  std::shared_ptr<Outstanding> outstanding;

  static void run(Leading... leading, void* wrapper) {
    const std::unique_ptr<Wrapper> self(static_cast<Wrapper*>(wrapper));
    const core::Stamp start = core::HostClock::now();
    self->function(leading..., self->user_data);
    self->write(start, raw(core::HostClock::now()) - raw(start));
  }

  void write(core::Stamp start, std::int64_t length) const noexcept {
    const std::lock_guard lock(outstanding->mutex);
    const auto entry = outstanding->launches.extract(this);
    if (!entry) return;
    try {
      outstanding->definitions->write_operation(
          host_function_name, host_function_config, entry.mapped().queue,
          {.correlation = entry.mapped().correlation, .start = start, .length = length});
    } catch (const std::exception&) {
      core::Buffer::count_loss(core::Buffer::window(), core::LossCause::buffer_full);
    }
  }
};

void HostFunctions::start(core::Sink sink) {
  const std::lock_guard lock(outstanding_->mutex);
  outstanding_->launches.clear();
  outstanding_->definitions.emplace(sink);
}

template <class Function>
void HostFunctions::wrap(const Callback& call, Function& function, void*& user_data,
                         const Launch& launch) {
  using Own = std::conditional_t<std::is_same_v<Function, CUhostFn>, Wrapper<>,
                                 Wrapper<CUstream, CUresult>>;
  const std::lock_guard lock(outstanding_->mutex);
  if (call.entering() && function != nullptr) {
    auto wrapper = std::make_unique<Own>(Own{function, user_data, outstanding_});
    outstanding_->launches.emplace(wrapper.get(), launch);
    function = Own::run;
    user_data = wrapper.release();
  } else if (function == Own::run) {
    outstanding_->launches.erase(user_data);
    delete static_cast<Own*>(user_data);
  }
}

void HostFunctions::on_call(const Callback& call, const Cupti& cupti, const Driver& driver,
                            std::uint64_t fence) {
  // At the return, only the wrapper of a failed launch is left to deal with.
  if (call.succeeded()) return;
  Launch launch{fence, call.correlation, {.context = call.data.contextUid}};
  if (call.entering()) {
    // A captured function becomes a graph's node, which runs many times and must stay as it is.
    const StreamArgument stream{call, call.arguments<CUstream>()};
    if (!call.sink || !stream.executes_work(driver)) return;
    CUdevice device = 0;
    driver.call("cuCtxGetDevice", &device);
    launch.queue.device = static_cast<std::uint64_t>(device);
    launch.queue.stream = stream.id(cupti).value_or(0);
  }
  void* arguments = const_cast<void*>(call.data.functionParams);
  if (call.function.action == Action::launch_host_function) {
    auto& host_function = *static_cast<cuLaunchHostFunc_params*>(arguments);
    wrap(call, host_function.fn, host_function.userData, launch);
  } else {
    auto& callback = *static_cast<cuStreamAddCallback_params*>(arguments);
    wrap(call, callback.callback, callback.userData, launch);
  }
}

bool HostFunctions::is_complete(std::uint64_t fence) const {
  const std::lock_guard lock(outstanding_->mutex);
  return std::ranges::all_of(outstanding_->launches,
                             [&](const auto& entry) { return entry.second.fence > fence; });
}

void HostFunctions::finish(Timing timing) {
  const std::lock_guard lock(outstanding_->mutex);
  for (const auto& [wrapper, launch] : std::exchange(outstanding_->launches, {})) {
    outstanding_->definitions->write_operation(
        host_function_name, host_function_config, launch.queue,
        {.correlation = launch.correlation, .timing = timing});
  }
}

}  // namespace gpuprof::cuda
