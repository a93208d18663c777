#include "gate_workload.hpp"
#include "opencl_device.hpp"

namespace {

constexpr const char* source = R"(
  void chain(global float* data, int rounds) {
    float value = data[get_global_id(0)];
    for (int round = 0; round < rounds; ++round) value = value * 0.999f + 0.5f;
    data[get_global_id(0)] = value;
  }
  kernel void compute(global float* data, int rounds) { chain(data, rounds); }
  kernel void brief(global float* data, int rounds) { chain(data, rounds); }
  kernel void stream(global float* data) { data[get_global_id(0)] += 1; })";

}  // namespace

int main(int argc, char** argv) {
  using example::check;
  return example::exit_status_of([&] {
    const diffing::Request request = diffing::parse(argc, argv);
    gpuprof::prepare();
    example::OpenClDevice device;
    cl_command_queue queue = device.queue();
    constexpr std::size_t bytes = std::size_t{64} << 20;
    cl_mem data = device.buffer(bytes);
    const float zero = 0;
    check(clEnqueueFillBuffer(queue, data, &zero, sizeof zero, 0, bytes, 0, nullptr, nullptr));
    std::vector<char> copied(1 << 20);

    cl_kernel compute = device.kernel(source, "compute");
    cl_kernel stream = device.kernel(source, "stream");
    cl_kernel brief = device.kernel(source, "brief");
    example::set_arguments(compute, data, 10 * request.percent[0]);
    example::set_arguments(stream, data);
    example::set_arguments(brief, data, 10 * request.percent[2]);
    const auto launch = [&](cl_kernel kernel, std::size_t groups) {
      const std::size_t local = 64;
      const std::size_t global = groups * local;
      check(
          clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &global, &local, 0, nullptr, nullptr));
    };
    diffing::record(request, [&] {
      launch(compute, 16);
      launch(stream, std::size_t{600} * request.percent[1]);
      launch(brief, 1);
      check(clEnqueueReadBuffer(queue, data, CL_TRUE, 0, copied.size(), copied.data(), 0, nullptr,
                                nullptr));
    });
  });
}
