#pragma once

#include "backends/factories.hpp"
#include "core/record/session/recorder.hpp"
#include "fakes/fake_cuda_driver.hpp"
#include "fakes/fake_cupti.hpp"
#include "report/profile_data.hpp"
#include "support/profiles.hpp"

namespace test {

/// The real CUDA backend, which finds the fake libraries by their usual names.
class FakeCudaSession {
 public:
  explicit FakeCudaSession(const fake_cupti::Settings& settings) : recorder(backends(settings)) {}

  gpuprof::Status start(const gpuprof::Options& options = {}) {
    return recorder.program.start(options);
  }
  gpuprof::Profile stop() {
    return gpuprof::detail::ProfileData::make_profile({recorder.program.stop()});
  }

  gpuprof::session::ProgramWindows* operator->() { return &recorder.program; }

  gpuprof::session::Recorder recorder;

 private:
  static gpuprof::core::Backends backends(const fake_cupti::Settings& settings) {
    fake_cupti::reset(settings);
    fake_driver::initialised = true;
    fake_driver::busy = fake_driver::has_primary_context = false;
    fake_driver::device_count = 2;
    fake_driver::capturing = nullptr;
    fake_driver::fault = CUDA_SUCCESS;
    gpuprof::core::Backends list;
    list.push_back(gpuprof::cuda::make_backend());
    return list;
  }
};

}  // namespace test
