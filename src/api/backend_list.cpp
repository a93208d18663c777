#include <gpuprof/gpuprof.h>
#include <gpuprof/gpuprof.hpp>

#include <unistd.h>

#include "api/c_calls.hpp"
#include "api/recorder.hpp"
#include "backends/factories.hpp"
#include "core/inject/environment.hpp"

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

gpuprof_status gpuprof_hook_opencl() {
  using namespace gpuprof;
  return api::guarded(GPUPROF_FAILED, [] {
#ifdef GPUPROF_WITH_OPENCL
    if (opencl::has_loaded_driver()) {
      const Status status = prepare({.backends = {"opencl"}});
      if (status.code == Status::Code::failed) throw Error(status.message);
    } else if (core::value_of("GPUPROF_OPENCL_LAYER") != "off") {
      const std::string library = core::own_library_path();
      const std::string module = library.substr(0, library.rfind('/') + 1) + "libgpuprof_icd.so";
      if (!library.empty() && access(module.c_str(), R_OK) == 0)
        core::offer_in_list("OCL_ICD_FILENAMES", module);
    }
#endif
    return GPUPROF_OK;
  });
}
