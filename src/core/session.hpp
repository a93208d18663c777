#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "core/ticker.hpp"
#include "core/window.hpp"

namespace gpuprof::core {

/// The recorder: a set of backends, and at most one open window. Safe from any thread.
/// The buffer is global, so only one session of a process may record at a time.
class Session {
 public:
  explicit Session(Backends backends) : backends_(std::move(backends)) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  Status prepare(const Options& options);
  Status start(const Options& options);

  /// Without an open window, the capture holds only a diagnostic.
  std::shared_ptr<const Capture> stop();

  std::vector<BackendInfo> inspect();

  /// Ends background work for good, before the vendors' libraries shut down at exit.
  void halt() noexcept;

  /// In a forked child: stops recording. The object must then be neither used nor destroyed.
  void abandon() noexcept;

 private:
  struct Attached {
    std::vector<Backend*> backends;
    std::vector<Diagnostic> diagnostics;
    Status status;
  };
  Attached attach(const Options& options);

  std::mutex mutex_;
  Backends backends_;
  std::optional<Window> window_;
  std::optional<Ticker> ticker_;
  std::atomic<Ticker*> started_ticker_{nullptr};  // for halt, which must not wait for mutex_
  bool warned_of_second_start_ = false;
};

/// A capture of no window that holds one error.
std::shared_ptr<const Capture> capture_of_error(std::string_view code, std::string_view message,
                                                std::string_view fix);

}  // namespace gpuprof::core
