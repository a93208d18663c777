// What the shared library does to its process: nothing when idle, and no harm at fork and exit.
#include <gpuprof/gpuprof.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <iostream>
#include <thread>

#include "support/files.hpp"

namespace {

long entries_in(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

bool idle() {
  const long threads = entries_in("/proc/self/task");
  const long files = entries_in("/proc/self/fd");
  {
    GPUPROF_SCOPE("idle");
    const gpuprof::Range range("idle");
  }
  const std::string maps = test::read_file("/proc/self/maps");
  const auto mapped = [&](const char* name) { return maps.find(name) != std::string::npos; };
  return threads == 1 && entries_in("/proc/self/task") == 1 &&
         entries_in("/proc/self/fd") == files && !mapped("libcuda") && !mapped("libcupti") &&
         !mapped("libOpenCL");
}

bool only_scope_is(const gpuprof::Profile& profile, const char* name) {
  const auto calls = profile.scope_calls();
  return calls.size() == 1 && calls[0].path == gpuprof::ScopePath{name} &&
         calls[0].thread == static_cast<std::uint64_t>(getpid());
}

bool forks_inside_a_window() {
  gpuprof::profile_start();
  pid_t child = 0;
  {
    GPUPROF_SCOPE("parent");
    child = fork();
  }
  if (child == 0) {
    const bool started_afresh = !gpuprof::profiling() && gpuprof::profile_start();
    { GPUPROF_SCOPE("child"); }
    std::exit(started_afresh && only_scope_is(gpuprof::profile_stop(), "child") ? 0 : 1);
  }
  int status = 1;
  waitpid(child, &status, 0);
  return status == 0 && only_scope_is(gpuprof::profile_stop(), "parent");
}

bool exits_while_recording() {
  std::thread([] {
    for (;;) {
      GPUPROF_SCOPE("for ever");
    }
  }).detach();
  const bool started = static_cast<bool>(gpuprof::profile_start());
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  return started;
}

bool exits_with_always_on() {
  gpuprof::AlwaysOnOptions options{.budget = 0.5};
  options.recording.backends = {"none"};
  if (!gpuprof::always_on_start(options)) return false;
  while (gpuprof::always_on_snapshot().estimate().scopes.empty()) {
    GPUPROF_SCOPE("step");
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string name = argc > 1 ? argv[1] : "";
  if (name == "last_thread") {
    // The process ends with its last thread, which must not be ours.
    gpuprof::Options options;
    options.backends = {"none"};  // a vendor's threads would keep it alive as well
    gpuprof::profile([] {}, options);
    pthread_exit(nullptr);
  }
  const bool passed = (name == "idle" && idle()) || (name == "fork" && forks_inside_a_window()) ||
                      (name == "exit" && exits_while_recording()) ||
                      (name == "always_on" && exits_with_always_on());
  std::cout << name << (passed ? " passed\n" : " failed\n");
  return passed ? 0 : 1;
}
