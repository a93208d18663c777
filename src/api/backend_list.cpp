#include <gpuprof/gpuprof.hpp>

#include "api/recorder.hpp"
#include "backends/factories.hpp"

namespace gpuprof {

core::Backends api::make_backends() {
  core::Backends list;
#ifdef GPUPROF_WITH_CUDA
  list.push_back(cuda::make_backend());
#else
  list.push_back(core::make_absent_backend(
      "cuda", "Install the CUDA toolkit with CUPTI, and configure with -DGPUPROF_CUDA=ON."));
#endif
#ifdef GPUPROF_WITH_OPENCL
  list.push_back(opencl::make_backend());
#else
  list.push_back(core::make_absent_backend(
      "opencl", "Install opencl-c-headers, and configure with -DGPUPROF_OPENCL=ON."));
#endif
  list.push_back(rocm::make_backend());
  list.push_back(external::make_backend());
  return list;
}

void track([[maybe_unused]] _cl_event* event, [[maybe_unused]] std::string_view name) noexcept {
#ifdef GPUPROF_WITH_OPENCL
  opencl::track(event, name);
#else
  core::Buffer::count_loss(core::Buffer::window(), core::LossCause::no_backend);
#endif
}

}  // namespace gpuprof
