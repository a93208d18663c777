// The values that release 0.4 reads differently in C and in C++. This file is frozen.
// Usage: differences_client [detach], where `detach` needs the fake CUPTI and driver.
#include <gpuprof/gpuprof.h>
#include <gpuprof/external.hpp>
#include <gpuprof/gpuprof.hpp>

#include <thread>

#include "check.h"
#ifdef WITH_FAKE_CUDA
#include <cupti.h>

#include "fakes/fake_cupti.hpp"
#endif

namespace {

using namespace gpuprof;
using namespace std::chrono_literals;

gpuprof_options in_c(const char* backend) {
  return {sizeof(gpuprof_options), backend};
}

void zero_is_the_default_only_in_c() {
  Options no_buffer{{"none"}};
  no_buffer.buffer_bytes = 0;
  Options no_interval{{"none"}};
  no_interval.counters.sample_interval = 0us;
  CHECK(!profile_start(no_buffer) && !profile_start(no_interval));
  CHECK(!always_on_start({0, 10ms, {{"none"}}}) && !always_on_start({0.01, 0ms, {{"none"}}}));

  const gpuprof_options zeros = in_c("none");
  CHECK(gpuprof_profile_start(&zeros) == GPUPROF_OK);
  profile_stop();
  CHECK(gpuprof_always_on_start(0, 0, &zeros) == GPUPROF_OK);
  // The budget is stored as a share of the run, so its last digit may differ.
  const double budget = always_on_stop().estimate().sampling.value().budget;
  CHECK(budget > 0.0099 && budget < 0.0101);
}

/// Whether the open window waits for an operation that ends only after several polls.
bool stop_waits() {
  ExternalSpan span;
  int polls = 0;
  const auto poll = [&] {
    if (++polls == 10) span.finish(1, 2);
  };
  ExternalDevice gpu({"Slow GPU", "", false, 1, 64, poll});
  span = gpu.submit({"slow"});
  return profile_stop().activities().at(0).timing == Timing::kept;
}

void a_stop_timeout_of_zero_waits_only_in_c() {
  CHECK(profile_start({{"external"}, 0ms}) && !stop_waits());
  gpuprof_options options = in_c("external");
  CHECK(gpuprof_profile_start(&options) == GPUPROF_OK && stop_waits());
  options.stop_timeout_ms = -1;
  CHECK(gpuprof_profile_start(&options) == GPUPROF_OK && !stop_waits());
}

#ifdef WITH_FAKE_CUDA
bool traces_kernels() {
  return fake_cupti::enabled_kinds().count(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) != 0;
}

/// gpuprof detaches by itself only as a call that waited for the device returns.
bool detaches_within(std::chrono::milliseconds limit) {
  for (auto waited = 0ms; waited < limit && fake_cupti::subscribed(); waited += 10ms) {
    std::this_thread::sleep_for(10ms);
    fake_cupti::driver_call(CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize);
  }
  return !fake_cupti::subscribed();
}

void a_negative_detach_after_is_at_once_in_cpp_and_never_in_c() {
  fake_cupti::Settings settings;
  settings.call_names = {{{CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize},
                          "cuStreamSynchronize"}};
  fake_cupti::reset(settings);
  cuInit(0);

  Options at_once{{"cuda"}};
  at_once.detach_after = -1ms;
  CHECK(profile_start(at_once).code == Status::Code::ok);
  profile_stop();
  CHECK(traces_kernels() && detaches_within(1min));

  gpuprof_options never = in_c("cuda");
  never.detach_after_ms = -1;
  CHECK(gpuprof_profile_start(&never) == GPUPROF_OK);
  profile_stop();
  CHECK(!traces_kernels() && !detaches_within(1500ms));  // which is past the default
  CHECK(gpuprof_detach() == GPUPROF_OK && !fake_cupti::subscribed());
}
#endif

}  // namespace

int main(int argc, char**) try {
  if (argc == 1) {
    zero_is_the_default_only_in_c();
    a_stop_timeout_of_zero_waits_only_in_c();
  } else {
#ifdef WITH_FAKE_CUDA
    a_negative_detach_after_is_at_once_in_cpp_and_never_in_c();
#else
    puts("skipped: the CUDA backend is not built");
    return 77;
#endif
  }
  return failures != 0 ? 1 : 0;
} catch (const std::exception& error) {
  fprintf(stderr, "%s\n", error.what());
  return 1;
}
