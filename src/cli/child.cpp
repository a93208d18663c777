#include "cli/child.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace gpuprof::cli {

Child::Child(const std::vector<std::string>& command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);

  sigfillset(&watched_);
  sigprocmask(SIG_BLOCK, &watched_, &previous_);
  const auto inherited = std::signal(SIGCHLD, SIG_DFL);  // ignoring it would lose the status

  witness_.emplace();

  std::array<int, 2> exec_error{};
  const pid_t parent = getpid();
  if (pipe2(exec_error.data(), O_CLOEXEC) != 0 || (id_ = fork()) < 0)
    throw std::system_error(errno, std::generic_category());
  if (id_ == 0) {
    // We cannot catch SIGKILL to forward it, so the kernel sends it when we die.
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() != parent) raise(SIGKILL);
    std::signal(SIGCHLD, inherited);
    sigprocmask(SIG_SETMASK, &previous_, nullptr);
    execvp(words[0], words.data());
    const int cause = errno;
    _exit(write(exec_error[1], &cause, sizeof cause) > 0 ? 127 : 126);
  }
  close(exec_error[1]);
  int cause = 0;
  const bool failed = read(exec_error[0], &cause, sizeof cause) > 0;
  close(exec_error[0]);
  if (!failed) return;
  waitpid(id_, nullptr, 0);
  throw NotStarted(cause, std::generic_category());
}

Child::~Child() {
  // Discard pending signals. The Ctrl-C that ended the program must not also stop its report.
  for (const timespec at_once{}; sigtimedwait(&watched_, nullptr, &at_once) > 0;) {
  }
  sigprocmask(SIG_SETMASK, &previous_, nullptr);
}

void Child::pass_on(const siginfo_t& signal) const {
  const int number = signal.si_signo;
  const bool from_us = signal.si_code <= SI_USER && signal.si_pid == getpid();
  if (number == SIGCHLD || from_us) return;
  if (witness_->saw(number) && getpgid(id_) == getpgrp()) {
    // timeout(1) signals us and then our group. Unprofiled, the two would have merged into one.
    const sigset_t one = set_of(number);
    const timespec at_once{};
    sigtimedwait(&one, nullptr, &at_once);
  } else if (signal.si_code > SI_USER || signal.si_pid != id_) {
    kill(id_, number);
  }
  // Job control must see us stop too, unless it is ignored or our group is an orphan.
  if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU) {
    const sigset_t one = set_of(number);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &one, nullptr);
    sigprocmask(SIG_BLOCK, &one, nullptr);
  }
}

std::optional<int> Child::wait(std::chrono::milliseconds timeout) {
  const timespec limit{timeout.count() / 1000, timeout.count() % 1000 * 1'000'000};
  if (siginfo_t signal{}; sigtimedwait(&watched_, &signal, &limit) > 0) pass_on(signal);
  int status = 0;
  return waitpid(id_, &status, WNOHANG) == id_ ? std::optional(status) : std::nullopt;
}

int end_like(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return WEXITSTATUS(wait_status);
  const int number = WTERMSIG(wait_status);
  prctl(PR_SET_DUMPABLE, 0);  // our core dump must not replace the program's
  const sigset_t one = set_of(number);
  std::signal(number, SIG_DFL);
  sigprocmask(SIG_UNBLOCK, &one, nullptr);
  raise(number);
  return 128 + number;
}

}  // namespace gpuprof::cli
