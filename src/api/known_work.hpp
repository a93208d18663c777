// The work of a self-test, and what its records must be.
#pragma once

#include <gpuprof/profile.hpp>
#include <gpuprof/self_test.hpp>

#include "backends/device_services.hpp"

namespace gpuprof::api {

/// Returns whether the device computed what it should. Throws Error.
bool do_known_work(core::Workload& workload);

std::vector<SelfTest::Check> check_known_work(const Profile& profile, const Device& device);

}  // namespace gpuprof::api
