#include "cli/signal_witness.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <fstream>
#include <iterator>

namespace gpuprof::cli {
namespace {

[[noreturn]] void watch(int socket) {
  // Under our name, it would also get what `pkill gpuprof` sends to us alone.
  std::ifstream command_line("/proc/self/cmdline");
  std::memset(program_invocation_name, 0,
              std::distance(std::istreambuf_iterator<char>(command_line), {}));
  prctl(PR_SET_NAME, "signal-witness");
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (stream != socket) close(stream);
  }
  for (int signal = 0; recv(socket, &signal, sizeof signal, 0) == sizeof signal;) {
    const sigset_t one = set_of(signal);
    const timespec timeout{0, 10'000'000};
    const bool seen = sigtimedwait(&one, nullptr, &timeout) == signal;
    send(socket, &seen, sizeof seen, MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

SignalWitness::SignalWitness() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  id_ = fork();
  close(ends[id_ == 0 ? 0 : 1]);
  if (id_ == 0) watch(ends[1]);
  socket_ = ends[0];
}

SignalWitness::~SignalWitness() {
  close(socket_);
  if (id_ > 0 && kill(id_, SIGKILL) == 0) waitpid(id_, nullptr, 0);
}

bool SignalWitness::saw(int signal) const {
  bool seen = false;
  return send(socket_, &signal, sizeof signal, MSG_NOSIGNAL) > 0 &&
         recv(socket_, &seen, sizeof seen, 0) > 0 && seen;
}

}  // namespace gpuprof::cli
