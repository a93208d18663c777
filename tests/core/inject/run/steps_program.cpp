// An OpenCL program that takes its steps from its arguments. Only with WITH_GPUPROF does it know
// gpuprof.
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <map>
#include <memory>
#include <thread>

#ifndef WITH_GPUPROF
#define GPUPROF_DISABLE
#endif
#include <gpuprof/gpuprof.hpp>

#include "opencl_device.hpp"

namespace {

using example::check;
using namespace std::chrono_literals;

struct Work {
  Work() { example::set_arguments(kernel, device.buffer(64)); }

  void launch(int count, const cl_event* after = nullptr) const {
    GPUPROF_SCOPE("launching");
    const std::size_t one = 1;
    for (int n = 0; n < count; ++n)
      check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, &one, after != nullptr ? 1 : 0,
                                   after, nullptr));
    if (after == nullptr) check(clFinish(queue));
  }

  example::OpenClDevice device;
  cl_command_queue queue = device.queue();
  cl_kernel kernel = device.kernel(
      "kernel void touch(global int* data) { for (int n = 0; n < 20000; ++n) atomic_inc(data); }",
      "touch");
};

Work& work() {
  static Work& made = *new Work;
  return made;
}

/// Rank 2 has five times the work of the others.
void work_as_rank() {
  void* mpi = dlopen("libmpi.so.40", RTLD_NOW | RTLD_GLOBAL);
  void* world = dlsym(mpi, "ompi_mpi_comm_world");
  int rank = 0;
  reinterpret_cast<int (*)(int*, char***)>(dlsym(mpi, "MPI_Init"))(nullptr, nullptr);
  reinterpret_cast<int (*)(void*, int*)>(dlsym(mpi, "MPI_Comm_rank"))(world, &rank);
  work().launch(rank == 2 ? 500 : 100);
  reinterpret_cast<int (*)(void*)>(dlsym(mpi, "MPI_Barrier"))(world);
  reinterpret_cast<int (*)()>(dlsym(mpi, "MPI_Finalize"))();
}

/// As a daemon does. Its own file then gets one of those numbers.
void close_descriptors() {
  for (int descriptor = 3; descriptor < 100; ++descriptor) close(descriptor);
  for (int n = 0; n < 20; ++n) open("mine", O_WRONLY | O_CREAT, 0600);
}

void abort_through_a_handler() {
  std::signal(SIGABRT, [](int signal) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  });
  std::abort();
}

void count_signals() {
  sigset_t awaited;
  sigemptyset(&awaited);
  // A real-time signal is queued each time that it is sent, and so can be counted.
  for (const int signal : {SIGRTMIN, SIGRTMIN + 1}) sigaddset(&awaited, signal);
  sigprocmask(SIG_BLOCK, &awaited, nullptr);
  std::cout << "ready" << std::endl;
  int count = 0;
  while (sigwaitinfo(&awaited, nullptr) == SIGRTMIN) ++count;
  std::cout << count << std::endl;
}

[[noreturn]] void scopes_for_ever() {
  for (std::cout << "ready" << std::endl;; std::this_thread::sleep_for(100us)) {
    for (int n = 0; n < 50; ++n) {
      GPUPROF_SCOPE("tick");
    }
  }
}

const std::map<std::string, void (*)()> steps{
    {"hang",
     [] {
       cl_event never = clCreateUserEvent(work().device.context(), nullptr);
       work().launch(1, &never);
     }},
    {"for-ever",
     [] {
       work().launch(1);
       for (std::cout << "ready" << std::endl;; std::this_thread::sleep_for(1ms)) work().launch(1);
     }},
    {"scopes-for-ever", scopes_for_ever},
    {"scope", [] { GPUPROF_SCOPE("host"); }},
    {"look", [] { example::best_device(); }},
    {"pause", [] { std::this_thread::sleep_for(300ms); }},
    {"read", [] { std::cin.get(); }},
    {"fork", [] { static_cast<void>(fork() != 0 && wait(nullptr) != 0); }},
    {"chdir", [] { check(chdir("/")); }},
    {"close", close_descriptors},
    {"mpi", work_as_rank},
    {"count-signals", count_signals},
    {"abort", abort_through_a_handler},
    {"_exit", [] { _exit(5); }},
    {"pthread_exit", [] { pthread_exit(nullptr); }},
#ifdef WITH_GPUPROF
    {"start", [] { gpuprof::profile_start(); }},
    {"stream",
     [] {
       gpuprof::Options options;
       options.stream_to = "own";
       std::cerr << gpuprof::profile_start(options).message;
     }},
    {"stop",
     [] {
       const gpuprof::Profile profile = gpuprof::profile_stop();
       std::cout << "window: " << profile.activities().size() << " " << profile.complete()
                 << std::endl;
     }},
#endif
};

}  // namespace

int main(int argc, char** argv) try {
  for (int next = 1; next < argc; ++next) {
    const auto step = steps.find(argv[next]);
    step != steps.end() ? step->second() : work().launch(std::stoi(argv[next]));
  }
} catch (const example::NoDevice&) {
  return 77;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
