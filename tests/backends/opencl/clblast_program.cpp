// Calls CLBlast, whose enqueues gpuprof must see without any help, for pocl_log_test.py.
#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>

#include "opencl_device.hpp"

int main(int argc, char** argv) {
  return example::run(argc, argv, [] {
    using example::check;
    constexpr std::size_t count = 1000;
    gpuprof::prepare();
    example::OpenClDevice device;
    cl_command_queue queue = device.queue();
    cl_mem x = device.buffer(count * sizeof(float));
    cl_mem y = device.buffer(count * sizeof(float));
    cl_mem dot = device.buffer(sizeof(float));
    float result = 0;

    gpuprof::Profile profile = gpuprof::profile([&] {
      const std::vector<float> ones(count, 1);
      for (cl_mem vector : {x, y}) {
        check(clEnqueueWriteBuffer(queue, vector, CL_TRUE, 0, count * sizeof(float), ones.data(), 0,
                                   nullptr, nullptr));
      }
      {
        GPUPROF_SCOPE("clblast");
        for (int n = 0; n < 3; ++n)
          check(CLBlastSaxpy(count, 2, x, 0, 1, y, 0, 1, &queue, nullptr));
        check(CLBlastSdot(count, dot, 0, x, 0, 1, y, 0, 1, &queue, nullptr));
      }
      check(
          clEnqueueReadBuffer(queue, dot, CL_TRUE, 0, sizeof result, &result, 0, nullptr, nullptr));
    });
    CLBlastClearCache();
    example::expect(result == 7 * count, "the right dot product");
    example::expect(
        profile.scope("clblast").kernels >= 4 && profile.scope(gpuprof::ScopePath{}).kernels == 0,
        "CLBlast's kernels in the caller's scope");
    return profile;
  });
}
