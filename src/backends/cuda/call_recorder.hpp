#pragma once

#include <gpuprof/options.hpp>

#include "backends/cuda/api_functions.hpp"
#include "backends/cuda/correlation_widener.hpp"

namespace gpuprof::cuda {

/// One of the two callbacks of a call.
struct Callback {
  ApiFunction& function;
  const CUpti_CallbackData& data;
  /// Set if the program made the call, or the runtime made it for the program, inside a window.
  core::Sink sink = {};
  /// A driver call has that of the runtime call around it.
  core::Correlation correlation = {};
  /// On return, whether it is a call of the profile, which one inside a runtime call is not.
  bool is_recorded = false;

  bool entering() const { return data.callbackSite == CUPTI_API_ENTER; }

  /// Empty on entry, and for the few functions that return something else.
  std::optional<int> status() const {
    if (entering() || !function.returns_status) return std::nullopt;
    return *static_cast<const int*>(data.functionReturnValue);
  }
  bool succeeded() const { return status() == 0; }

  template <class Parameters>
  const Parameters& arguments() const {
    return *static_cast<const Parameters*>(data.functionParams);
  }
};

/// Records API calls from their callbacks, on the calling thread and on the host's clock. Activity
/// records of calls would make CUPTI intercept every call until it is finalised.
class CallRecorder {
 public:
  /// While one of these exists, the thread's CUDA calls are gpuprof's own, and are not recorded.
  class OwnCalls {
   public:
    OwnCalls();
    OwnCalls(const OwnCalls&) = delete;
    OwnCalls& operator=(const OwnCalls&) = delete;
    ~OwnCalls();
  };

  explicit CallRecorder(CorrelationWidener& widener) : widener_(widener) {}

  void start(ApiFunctions& functions, core::Sink sink, ApiCalls calls);
  /// Calls that are under way are still recorded when they return, if the window is open then.
  void stop(ApiFunctions& functions);

  /// Handles either callback, and fills in its sink and correlation.
  void record(Callback& callback);

  /// Whether CUPTI has repeated a correlation id since the last time that this was asked.
  bool take_repeated_id() { return repeated_id_.exchange(false); }

 private:
  void enter(Callback& callback);
  void leave(Callback& callback);
  bool is_admitted(ApiFunction& function, core::Sink sink) const;

  CorrelationWidener& widener_;
  std::atomic<core::Sink> sink_{};
  std::atomic<bool> recording_{false};
  std::atomic<bool> limits_getters_{false};
  std::atomic<bool> repeated_id_{false};
};

}  // namespace gpuprof::cuda
