#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <vector>

#include "core/backend.hpp"
#include "core/capture.hpp"

namespace gpuprof::core {

/// One recording from start to stop: it drives the backends and drains the buffer into a capture.
class Window {
 public:
  /// Opens the buffer, which must be reserved, and starts the backends, which must be attached.
  Window(Options options, const std::vector<Backend*>& backends,
         const std::vector<Diagnostic>& diagnostics);
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window();

  /// Lets scopes in. The window's time counts from here.
  void start();

  /// One round of background work. Returns how long to pause before the next.
  std::chrono::microseconds tick() noexcept;

  void diagnose(const Diagnostic& diagnostic) const { Journal::note(id_, record_of(diagnostic)); }

  /// Why a backend could not start; empty if all did.
  const std::string& failure() const { return failure_; }

  /// Stops recording and waits, up to the deadline, for the device. Ticks may go on meanwhile.
  void stop();

  /// Call once no tick can run any more.
  std::shared_ptr<const Capture> close();

 private:
  /// Calls `step`; an exception becomes a diagnostic and false.
  template <class Step>
  bool attempt(Backend& backend, Step&& step);
  void pair_host_clock();
  void store_notes();

  Options options_;
  WindowId id_;
  std::shared_ptr<Capture> capture_;
  std::int64_t last_pair_ns_ = 0;
  std::string failure_;

  std::mutex polling_;
  std::vector<Backend*> backends_;  // under polling_; stop takes them away
};

}  // namespace gpuprof::core
