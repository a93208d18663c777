#include <array>

#include "backends/opencl/opencl_control.hpp"

// Through the loader, as a program's calls go, so that the hooks see them.
#define LOADED(function) loaded<decltype(function)>(#function)

namespace gpuprof::opencl {
namespace {

constexpr const char* source =
    "kernel void gpuprof_increment(global uint* words) { words[get_global_id(0)] += 1; }";

class OpenClWorkload final : public core::Workload, OwnedObjects {
 public:
  explicit OpenClWorkload(cl_device_id device) {
    context_ = make("a call", LOADED(clCreateContext), LOADED(clReleaseContext), nullptr, 1,
                    &device, nullptr, nullptr);
    const char* text = source;
    cl_program program = make("a call", LOADED(clCreateProgramWithSource), LOADED(clReleaseProgram),
                              context_, 1, &text, nullptr);
    require(LOADED(clBuildProgram)(program, 1, &device, "", nullptr, nullptr));
    kernel_ = make("a call", LOADED(clCreateKernel), LOADED(clReleaseKernel), program, kernel_name);
    buffer_ = make("a call", LOADED(clCreateBuffer), LOADED(clReleaseMemObject), context_,
                   CL_MEM_READ_WRITE, buffer_bytes, nullptr);
    require(LOADED(clSetKernelArg)(kernel_, 0, sizeof(cl_mem), &buffer_));
    // The call of OpenCL 1.2, which every driver has.
    const auto create_queue =
        loaded<cl_command_queue(cl_context, cl_device_id, cl_command_queue_properties, cl_int*)>(
            "clCreateCommandQueue");
    for (cl_command_queue& queue : queues_)
      queue = make("a call", create_queue, LOADED(clReleaseCommandQueue), context_, device, 0);
  }

  void upload(int stream, const void* data, std::size_t bytes) override {
    require(LOADED(clEnqueueWriteBuffer)(queues_.at(stream), buffer_, CL_FALSE, 0, bytes, data, 0,
                                         nullptr, nullptr));
  }
  void download(int stream, void* data, std::size_t bytes) override {
    require(LOADED(clEnqueueReadBuffer)(queues_.at(stream), buffer_, CL_FALSE, 0, bytes, data, 0,
                                        nullptr, nullptr));
  }
  void zero(int stream, std::size_t bytes) override {
    const cl_uint pattern = 0;
    require(LOADED(clEnqueueFillBuffer)(queues_.at(stream), buffer_, &pattern, sizeof pattern, 0,
                                        bytes, 0, nullptr, nullptr));
  }
  void increment(int stream, unsigned groups, unsigned group_size) override {
    const std::size_t local = group_size;
    const std::size_t global = groups * local;
    require(LOADED(clEnqueueNDRangeKernel)(queues_.at(stream), kernel_, 1, nullptr, &global, &local,
                                           0, nullptr, nullptr));
  }

  void block_other_stream(int stream) override {
    cl_event event = nullptr;
    require(LOADED(clEnqueueMarkerWithWaitList)(queues_.at(stream), 0, nullptr, &event));
    require(LOADED(clFlush)(queues_.at(stream)));
    require(LOADED(clEnqueueBarrierWithWaitList)(queues_.at(1 - stream), 1, &event, nullptr));
    require(LOADED(clReleaseEvent)(event));
  }

  void wait(int stream) override { require(LOADED(clFinish)(queues_.at(stream))); }

  void allocate_and_free(std::size_t bytes) override {
    cl_int status = CL_SUCCESS;
    cl_mem memory = LOADED(clCreateBuffer)(context_, CL_MEM_READ_WRITE, bytes, nullptr, &status);
    require(status);
    require(LOADED(clReleaseMemObject)(memory));
  }

 private:
  template <class Function>
  Function* loaded(const char* name) const {
    Function* function = nullptr;
    if (!loader_.bind(function, name)) throw Error(std::string("the OpenCL loader lacks ") + name);
    return function;
  }

  SharedLibrary loader_ = find_loader();
  cl_context context_ = nullptr;
  cl_kernel kernel_ = nullptr;
  cl_mem buffer_ = nullptr;
  std::array<cl_command_queue, 2> queues_{};
};

}  // namespace

std::unique_ptr<core::Workload> Devices::make_workload(std::uint64_t device) const {
  cl_device_id found = device_at(device);
  return found != nullptr ? std::make_unique<OpenClWorkload>(found) : nullptr;
}

}  // namespace gpuprof::opencl
