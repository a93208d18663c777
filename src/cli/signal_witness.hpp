#pragma once

#include <sys/types.h>

#include <csignal>

namespace gpuprof::cli {

inline sigset_t set_of(int signal) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, signal);
  return one;
}

/// A signal does not say whether it was sent to one process or to its whole group. This is an idle
/// process in our group, which can be asked whether it got the signal too.
class SignalWitness {
 public:
  /// Call with the signals blocked. If no process can be made, it has seen nothing.
  SignalWitness();
  SignalWitness(const SignalWitness&) = delete;
  SignalWitness& operator=(const SignalWitness&) = delete;
  ~SignalWitness();

  bool saw(int signal) const;

 private:
  pid_t id_ = -1;
  int socket_ = -1;
};

}  // namespace gpuprof::cli
