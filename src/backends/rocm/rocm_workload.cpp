#include <gpuprof/error.hpp>

#include <array>

#include "backends/rocm/rocm_control.hpp"
#include "base/cleanups.hpp"

namespace gpuprof::rocm {
namespace {

constexpr int to_device = 1;
constexpr int to_host = 2;

constexpr const char* source = R"(
  extern "C" __global__ void gpuprof_increment(unsigned* words) {
    words[__builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() + __builtin_amdgcn_workitem_id_x()] += 1;
  })";

/// For the current device, with the hiprtc that lies beside the runtime.
std::string compile(const Hip& hip) {
  const std::string path = hip.path();
  const std::string folder = path.substr(0, path.rfind('/') + 1);
  SharedLibrary compiler = hip.library();  // before 7.0, the runtime may have it
  for (const char* name : {"libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so.5", "libhiprtc.so"}) {
    if (int (*any)() = nullptr; !compiler.bind(any, "hiprtcCreateProgram"))
      compiler = SharedLibrary::load(folder + name);
  }
  const auto require = [&]<class... Args>(const char* name, Args... args) {
    int (*function)(Args...) = nullptr;
    if (!compiler.bind(function, name))
      throw Error("there is no libhiprtc to compile a kernel with");
    if (const int result = function(args...))
      throw Error(std::string(name) + " failed with error " + std::to_string(result));
  };
  void* program = nullptr;
  const char* const* none = nullptr;
  require("hiprtcCreateProgram", &program, source, "gpuprof.hip", 0, none, none);
  require("hiprtcCompileProgram", program, 0, none);
  std::size_t size = 0;
  require("hiprtcGetCodeSize", program, &size);
  std::string code(size, 0);
  require("hiprtcGetCode", program, code.data());
  require("hiprtcDestroyProgram", &program);
  return code;
}

class RocmWorkload final : public core::Workload {
 public:
  RocmWorkload(const Hip& hip, int device) : hip_(hip), device_(device) {
    const CurrentDevice current(hip, device);
    code_ = compile(hip);
    void* module = nullptr;
    make("hipModuleLoadData", "hipModuleUnload", module, code_.data());
    hip.require("hipModuleGetFunction", &kernel_, module, kernel_name);
    make("hipMalloc", "hipFree", buffer_, buffer_bytes);
    make("hipEventCreate", "hipEventDestroy", event_);
    for (void*& stream : streams_)
      make("hipStreamCreateWithFlags", "hipStreamDestroy", stream, non_blocking_stream);
  }

  void upload(int stream, const void* data, std::size_t bytes) override {
    call("hipMemcpyAsync", buffer_, data, bytes, to_device, streams_.at(stream));
  }
  void download(int stream, void* data, std::size_t bytes) override {
    call("hipMemcpyAsync", data, buffer_, bytes, to_host, streams_.at(stream));
  }
  void zero(int stream, std::size_t bytes) override {
    call("hipMemsetAsync", buffer_, 0, bytes, streams_.at(stream));
  }

  void increment(int stream, unsigned groups, unsigned group_size) override {
    void* argument = &buffer_;
    call("hipModuleLaunchKernel", kernel_, groups, 1U, 1U, group_size, 1U, 1U, 0U,
         streams_.at(stream), &argument, static_cast<void**>(nullptr));
  }

  void block_other_stream(int stream) override {
    call("hipEventRecord", event_, streams_.at(stream));
    call("hipStreamWaitEvent", streams_.at(1 - stream), event_, 0U);
  }

  void wait(int stream) override { call("hipStreamSynchronize", streams_.at(stream)); }

  void allocate_and_free(std::size_t bytes) override {
    void* memory = nullptr;
    call("hipMalloc", &memory, bytes);
    call("hipFree", memory);
  }

 private:
  template <class... Args>
  void call(const char* name, Args... args) const {
    const CurrentDevice current(hip_, device_);
    hip_.require(name, args...);
  }

  template <class... Args>
  void make(const char* maker, const char* releaser, void*& handle, Args... args) {
    hip_.require(maker, &handle, args...);
    cleanups_.add([this, releaser, handle] { hip_.call(releaser, handle); });
  }

  const Hip& hip_;
  int device_;
  std::string code_;
  void* kernel_ = nullptr;
  void* buffer_ = nullptr;
  void* event_ = nullptr;
  std::array<void*, 2> streams_{};
  Cleanups cleanups_;
};

}  // namespace

std::unique_ptr<core::Workload> Devices::make_workload(std::uint64_t device) const {
  const Hip* hip = find_hip(false);
  return has_device(hip, device) ? std::make_unique<RocmWorkload>(*hip, static_cast<int>(device))
                                 : nullptr;
}

}  // namespace gpuprof::rocm
