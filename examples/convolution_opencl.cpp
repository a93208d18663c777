// One blur, computed as a separable and as a non-separable convolution, each under its own scope.
#include <array>
#include <cmath>
#include <random>

#include "opencl_device.hpp"

namespace {

using example::check;
using example::expect;

constexpr int side = 512;
constexpr int radius = 7;
constexpr int repeats = 5;

constexpr const char* source = R"(
  float pixel(global const float* image, int x, int y) {
    const int side = get_global_size(0);
    return image[clamp(y, 0, side - 1) * side + clamp(x, 0, side - 1)];
  }
  kernel void blur_line(global const float* in, global float* out, constant float* weights,
                        int radius, int dx, int dy) {
    const int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int i = -radius; i <= radius; ++i) sum += weights[i + radius] * pixel(in, x + i * dx, y + i * dy);
    out[y * get_global_size(0) + x] = sum;
  }
  kernel void blur_square(global const float* in, global float* out, constant float* weights,
                          int radius) {
    const int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int j = -radius; j <= radius; ++j)
      for (int i = -radius; i <= radius; ++i)
        sum += weights[i + radius] * weights[j + radius] * pixel(in, x + i, y + j);
    out[y * get_global_size(0) + x] = sum;
  })";

std::vector<float> gaussian_weights() {
  std::vector<float> weights;
  float total = 0;
  for (int offset = -radius; offset <= radius; ++offset) {
    total += weights.emplace_back(std::exp(static_cast<float>(-offset * offset) / 18));
  }
  for (float& weight : weights) weight /= total;
  return weights;
}

float blur_on_host(const std::vector<float>& image, const std::vector<float>& weights, int x,
                   int y) {
  float sum = 0;
  for (int j = -radius; j <= radius; ++j) {
    for (int i = -radius; i <= radius; ++i) {
      sum += weights[i + radius] * weights[j + radius] *
             image[std::clamp(y + j, 0, side - 1) * side + std::clamp(x + i, 0, side - 1)];
    }
  }
  return sum;
}

gpuprof::Profile compare_convolutions() {
  gpuprof::prepare();
  const std::vector<float> weights = gaussian_weights();
  std::vector<float> image(std::size_t{side} * side);
  std::minstd_rand random(1);
  for (float& value : image) value = std::uniform_real_distribution<float>(0, 1)(random);
  std::vector<float> separable(image.size());
  std::vector<float> direct(image.size());

  example::OpenClDevice device;
  cl_command_queue queue = device.queue();
  cl_kernel blur_line = device.kernel(source, "blur_line");
  cl_kernel blur_square = device.kernel(source, "blur_square");
  const std::size_t bytes = image.size() * sizeof(float);
  cl_mem in = device.buffer(bytes);
  cl_mem between = device.buffer(bytes);
  cl_mem out = device.buffer(bytes);
  cl_mem taps = device.buffer(weights.size() * sizeof(float));

  const auto write = [&](cl_mem buffer, const std::vector<float>& data) {
    check(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, data.size() * sizeof(float), data.data(),
                               0, nullptr, nullptr));
  };
  const auto read = [&](std::vector<float>& result) {
    check(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, bytes, result.data(), 0, nullptr, nullptr));
  };
  const auto launch = [&](cl_kernel kernel, auto... arguments) {
    const std::array<std::size_t, 2> global{side, side};
    const std::array<std::size_t, 2> local{16, 8};
    example::set_arguments(kernel, arguments...);
    check(clEnqueueNDRangeKernel(queue, kernel, 2, nullptr, global.data(), local.data(), 0, nullptr,
                                 nullptr));
  };

  gpuprof::Profile profile = gpuprof::profile([&] {
    write(in, image);
    write(taps, weights);
    for (int repeat = 0; repeat < repeats; ++repeat) {
      GPUPROF_SCOPE("separable");
      launch(blur_line, in, between, taps, radius, 1, 0);
      launch(blur_line, between, out, taps, radius, 0, 1);
    }
    read(separable);
    for (int repeat = 0; repeat < repeats; ++repeat) {
      GPUPROF_SCOPE("non-separable");
      launch(blur_square, in, out, taps, radius);
    }
    read(direct);
  });
  std::cout << profile.summary() << '\n' << profile.scopes();

  for (int index = 0; index < side * side; ++index) {
    expect(std::abs(separable[index] - direct[index]) < 1e-4F, "both ways to agree");
    if (index % 101 != 0) continue;
    expect(
        std::abs(direct[index] - blur_on_host(image, weights, index % side, index / side)) < 1e-4F,
        "the host to agree");
  }
  const gpuprof::ScopeDetail two_passes = profile.scope("separable");
  const gpuprof::ScopeDetail one_pass = profile.scope("non-separable");
  expect(two_passes.kernels == std::uint64_t{2} * repeats && one_pass.kernels == repeats,
         "10 and 5 kernels");
  expect(two_passes.gpu_ns > 0 && one_pass.gpu_ns > 0, "device times");
  std::cout << "\nThe non-separable blur took "
            << static_cast<double>(*one_pass.gpu_ns) / static_cast<double>(*two_passes.gpu_ns)
            << " times as long on the device.\n";
  return profile;
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, compare_convolutions);
}
