#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "backends/cuda/stream_ordering.hpp"
#include "core/record/definitions.hpp"

namespace gpuprof::cuda {

inline constexpr std::string_view host_function_name = "[CUDA host function]";
inline constexpr core::LaunchConfigDef host_function_config{.runs_on_host = true};

/// Times the functions that a program puts into a stream with cudaLaunchHostFunc or
/// cudaStreamAddCallback, for which CUPTI has no records. The driver reads a call's arguments after
/// its entry callback, which can therefore put a timing wrapper in the function's place.
class HostFunctions {
 public:
  void start(core::Sink sink);

  /// Handles either callback of such a call. `fence` is the position of the launch.
  void on_call(const Callback& call, const Cupti& cupti, const Driver& driver, std::uint64_t fence);

  /// Whether all that were launched up to this position have run.
  bool is_complete(std::uint64_t fence) const;

  /// Writes those that have not run, with this timing. They will run unrecorded.
  void finish(Timing timing);

 private:
  struct Launch {
    std::uint64_t fence;
    core::Correlation correlation;
    core::QueueDef queue;
  };
  /// The wrappers share this, since they may run after the window and the backend have ended.
  struct Outstanding {
    std::mutex mutex;
    std::optional<core::Definitions> definitions;
    std::map<const void*, Launch> launches;  // by wrapper
  };
  template <class... Leading>
  struct Wrapper;

  template <class Function>
  void wrap(const Callback& call, Function& function, void*& user_data, const Launch& launch);

  std::shared_ptr<Outstanding> outstanding_ = std::make_shared<Outstanding>();
};

}  // namespace gpuprof::cuda
