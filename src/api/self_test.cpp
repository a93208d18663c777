#include <gpuprof/gpuprof.hpp>
#include <gpuprof/self_test.hpp>

#include <algorithm>

#include "api/known_work.hpp"
#include "api/recorder.hpp"

namespace gpuprof {
namespace {

std::vector<SelfTest::Check> checks_on(const Device& device) {
  try {
    const core::DeviceServices* devices = api::recorder().devices_of(device.backend);
    const auto workload = devices != nullptr ? devices->make_workload(device.index) : nullptr;
    if (!workload) throw Error("the device is gone");
    bool right = true;
    const Profile recorded = profile([&] { right = api::do_known_work(*workload) && right; },
                                     {.backends = {device.backend}});
    std::vector<SelfTest::Check> checks = api::check_known_work(recorded, device);
    checks.push_back(
        {"results", right,
         right ? "The device computed the right values." : "The device computed wrong values."});
    return checks;
  } catch (const Error& error) {
    return {{"work", false, std::string("The work could not be run: ") + error.what() + "."}};
  }
}

}  // namespace

bool SelfTest::passed() const noexcept {
  return !checks.empty() && std::ranges::all_of(checks, &Check::passed);
}

std::vector<SelfTest> self_test() {
  std::vector<SelfTest> tests;
  for (const BackendInfo& backend : backends()) {
    if (!backend.available) continue;
    for (const Device& device : backend.devices) tests.push_back({device, checks_on(device)});
  }
  return tests;
}

}  // namespace gpuprof
