#include "core/record/life_cycle.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>

#include "base/shared_library.hpp"
#include "support/catch.hpp"

using namespace gpuprof::core;

namespace {

int trace_pipe = -1;

template <char Letter>
void trace() noexcept {
  const char letter = Letter;
  if (write(trace_pipe, &letter, 1) != 1) std::abort();
}

/// The letters that a child process traces while it runs `body` and exits.
std::string trace_of(void (*body)()) {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    trace_pipe = ends[1];
    std::atexit([] { _exit(0); });  // spares the test framework's handlers
    body();
    std::exit(0);
  }
  close(ends[1]);
  std::string letters;
  for (char letter = 0; read(ends[0], &letter, 1) == 1;) letters += letter;
  close(ends[0]);
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  return letters;
}

}  // namespace

TEST_CASE("an exit step runs before each vendor's handlers, and is registered once for each") {
  const std::string letters = trace_of([] {
    run_at_exit(ExitStep::process_recording, trace<'p'>);
    std::atexit(trace<'C'>);
    run_at_exit(ExitStep::process_recording, trace<'p'>, Vendor::cuda);
    std::atexit(trace<'R'>);
    run_at_exit(ExitStep::process_recording, trace<'p'>, Vendor::rocm);
    run_at_exit(ExitStep::process_recording, trace<'p'>, Vendor::cuda);
  });
  CHECK(letters == "pRpCp");
}

TEST_CASE("the main thread's step comes first, and a process's recording ends before counters") {
  const std::string letters = trace_of([] {
    run_as_main_thread_exits(trace<'m'>);
    run_at_exit(ExitStep::process_recording, trace<'p'>);
    run_at_exit(ExitStep::program_window, trace<'w'>);
    run_at_exit(ExitStep::hardware_counters, trace<'c'>);
  });
  CHECK(letters == "mpcwp");
}

TEST_CASE("a process's recording also sees quick_exit, and a library's _exit") {
  const std::string quick = trace_of([] {
    run_at_exit(ExitStep::process_recording, trace<'p'>, Vendor::none, trace<'i'>);
    std::quick_exit(0);
  });
  CHECK(quick == "p");
  const std::string immediate = trace_of([] {
    void (*leave)(int) = nullptr;
    if (!gpuprof::SharedLibrary::load(LAZY_IMPORTER).bind(leave, "call_immediate_exit")) return;
    run_at_exit(ExitStep::process_recording, trace<'p'>, Vendor::none, trace<'i'>);
    leave(0);
  });
  CHECK(immediate == "i");
}

TEST_CASE("a forked child runs each step once, in the stated order") {
  const std::string letters = trace_of([] {
    run_in_forked_child(ForkStep::always_on, trace<'a'>);
    run_in_forked_child(ForkStep::recorder, trace<'r'>);
    run_in_forked_child(ForkStep::recorder, trace<'r'>);
    if (fork() == 0) _exit(0);
    wait(nullptr);
  });
  CHECK(letters == "ra");
}
