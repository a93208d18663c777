#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "cli/signal_witness.hpp"

namespace gpuprof::cli {

/// The profiled program. While it runs, signals that are sent to us go to it.
class Child {
 public:
  struct NotStarted : std::system_error {
    using std::system_error::system_error;
  };

  /// Throws NotStarted, or std::system_error if there can be no new process at all.
  explicit Child(const std::vector<std::string>& command);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  pid_t id() const { return id_; }

  /// Its wait status, or nothing if it still runs.
  std::optional<int> wait(std::chrono::milliseconds timeout);

 private:
  void pass_on(const siginfo_t& signal) const;

  pid_t id_ = 0;
  sigset_t watched_{};
  sigset_t previous_{};
  std::optional<SignalWitness> witness_;
};

/// The exit status for a wait status. If a signal killed the program, it kills us too.
int end_like(int wait_status);

}  // namespace gpuprof::cli
