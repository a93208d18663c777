// An optimised OpenCL program whose lines launch known numbers of kernels. stacks_test.py reads the
// comments that name those lines.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <iostream>
#include <thread>

#ifndef WITH_GPUPROF
#define GPUPROF_DISABLE
#endif
#include <gpuprof/gpuprof.hpp>

#include "opencl_device.hpp"

namespace {

using example::check;

struct Work {
  Work() { example::set_arguments(kernel, buffer); }

  example::OpenClDevice device;
  cl_command_queue queue = device.queue();
  cl_mem buffer = device.buffer(4096);
  cl_kernel kernel = device.kernel("kernel void touch(global int* data) { ++*data; }", "touch");
};

const std::size_t one = 1;
#define LAUNCH(work)                                                                            \
  check(clEnqueueNDRangeKernel((work).queue, (work).kernel, 1, nullptr, &one, &one, 0, nullptr, \
                               nullptr))

[[gnu::always_inline]] inline void inlined(const Work& work) {
  LAUNCH(work);  // site: inlined
}

[[gnu::noinline]] void recursive(const Work& work, int depth) {
  if (depth > 1) recursive(work, depth - 1);
  LAUNCH(work);  // site: recursive
}

void launch_from_each_site(const Work& work) {
  for (int count = 0; count < 3; ++count) LAUNCH(work);   // site: loop
  inlined(work);                                          // site: first caller
  for (int count = 0; count < 4; ++count) inlined(work);  // site: second caller
  recursive(work, 7);
  const auto on_thread = [&] {
    for (int count = 0; count < 50; ++count) LAUNCH(work);  // site: thread
  };
  std::thread other(on_thread);
  std::thread(on_thread).join();
  other.join();
  std::array<char, 100> bytes{};
  check(clEnqueueWriteBuffer(work.queue, work.buffer, 0, 0, 100, &bytes, 0, {}, {}));  // site: copy
  cl_mem more = clCreateBuffer(work.device.context(), 0, 12345, {}, {});  // site: allocation
  check(clFinish(work.queue));                                            // site: wait
  clReleaseMemObject(more);
}

void launch_from_plug_in(const Work& work, const char* path, int count) {
  void* plug_in = dlopen(path, RTLD_NOW);
  const auto launch =
      reinterpret_cast<void (*)(cl_command_queue, cl_kernel)>(dlsym(plug_in, "launch"));
  for (; count > 0; --count) launch(work.queue, work.kernel);
  check(clFinish(work.queue));
  dlclose(plug_in);
}

void pause_between_launches(const Work& work, bool sleeps) {
  for (int step = 0; step < 10; ++step) {
    const auto until = std::chrono::steady_clock::now() + std::chrono::milliseconds(50);
    if (sleeps) std::this_thread::sleep_until(until);
    while (std::chrono::steady_clock::now() < until) {
    }
    LAUNCH(work);                 // site: after pause
    check(clFinish(work.queue));  // site: before pause
  }
}

/// Each child loads a library, which would hang if it had inherited the loader's lock.
void fork_beside_launches(const Work& work, const char* library) {
  const std::jthread launcher([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) check(clFinish(work.queue));
  });
  for (int count = 0; count < 200; ++count) {
    if (fork() == 0) {
      alarm(20);
      _exit(dlopen(library, RTLD_NOW) != nullptr ? 0 : 1);
    }
    int status = 1;
    wait(&status);
    check(status);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string step = argc > 1 ? argv[1] : "";
  if (step == "fork" && fork() != 0) wait(nullptr);
#ifdef WITH_GPUPROF
  gpuprof::Options options;
  options.stacks = gpuprof::Stacks::all;
  gpuprof::profile_start(options);
#endif
  const Work work;
  if (step == "plug-ins") {
    for (int index = 2; index < argc; ++index) launch_from_plug_in(work, argv[index], index);
  } else if (step == "sleep" || step == "spin") {
    pause_between_launches(work, step == "sleep");
  } else if (step == "forks") {
    fork_beside_launches(work, argv[2]);
  } else {
    launch_from_each_site(work);
  }
#ifdef WITH_GPUPROF
  std::cout << gpuprof::profile_stop().stacks().json();
#endif
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
