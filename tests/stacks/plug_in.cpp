// Built twice with frames of different sizes, so that the second can take the first one's address.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <array>
#include <cstdlib>

extern "C" [[gnu::visibility("default")]] void launch(cl_command_queue queue, cl_kernel kernel) {
  std::array<std::size_t, FRAME_WORDS> one{};
  one[0] = 1;
#if FRAME_WORDS == 32
  if (clEnqueueNDRangeKernel(queue, kernel, 1, {}, one.data(), {}, 0, {}, {}) != 0)  // site: small
#else
  if (clEnqueueNDRangeKernel(queue, kernel, 1, {}, one.data(), {}, 0, {}, {}) != 0)  // site: large
#endif
    std::abort();
}
