#include "backends/cuda/driver.hpp"

#include "fakes/fake_nvml.hpp"
#include "support/catch.hpp"

using gpuprof::cuda::Devices;

TEST_CASE("throttling is read from the right GPU, and idling is none") {
  {
    const auto control = Devices().make_control(1);
    fake_nvml::reasons = 0x1 | 0x2;
    CHECK(control->throttling().empty());
    fake_nvml::reasons = 0x4 | 0x40;
    CHECK(control->throttling() == "the power cap and its temperature, at 1200 of 1980 MHz");
    CHECK(Devices().make_control(0)->throttling().empty());
  }
  CHECK(fake_nvml::users == 0);
}

TEST_CASE("a device that is absent, or a driver's refusal, is reported") {
  CHECK(!Devices().make_control(2));
  CHECK_THROWS_WITH(Devices().make_control(0)->evict_cache(),
                    has_text("cuDevicePrimaryCtxRetain failed"));
}
