#pragma once

#include "support/made_up.hpp"

namespace test {

/// A made-up window in which things happen one after another.
class Steps {
 public:
  template <class Body>
  Steps& scope(std::string_view name, Body&& body) {
    window.begin(name, now_ += 10);
    body();
    window.end(now_ += 10);
    return *this;
  }

  Steps& kernel(std::string_view name, std::int64_t ns, std::uint64_t stream = 7,
                gpuprof::Timing timing = gpuprof::Timing::kept) {
    call("cuLaunchKernel");
    window.kernel(name, correlation_, now_, ns, stream, timing);
    now_ += ns;
    return *this;
  }

  Steps& copy(gpuprof::ActivityKind kind, core::MaybeCount bytes) {
    call("cuMemcpyAsync");
    window.copy(kind, correlation_, now_, 5000, bytes);
    now_ += 5000;
    return *this;
  }

  Steps& call(std::string_view name) {
    window.call(name, ++correlation_, now_ += 10, 10);
    now_ += 20;
    return *this;
  }

  Steps& awaited_kernel(std::string_view name, std::int64_t ns) {
    call("cuLaunchKernel");
    window.kernel(name, correlation_, now_ + 10, ns);
    window.call("cuCtxSynchronize", ++correlation_, now_, ns + 20);
    return pause(ns + 20);
  }

  Steps& pause(std::int64_t ns) {
    now_ += ns;
    return *this;
  }

  Steps& allocate(std::uint64_t bytes) {
    call("cuMemAlloc");
    window.allocate(correlation_, now_, correlation_, bytes);
    return *this;
  }

  Steps& lose() {
    window.add(core::Loss{{}, core::LossCause::buffer_full, 1});
    return *this;
  }

  gpuprof::Profile stop() { return window.stop(now_ + 10); }

  MadeUpWindow window;

 private:
  std::int64_t now_ = 0;
  std::uint64_t correlation_ = 0;
};

}  // namespace test
