#include "core/device/ceilings.hpp"

#include <gpuprof/error.hpp>

#include <cmath>

#include "base/pattern.hpp"
#include "core/capture/codec.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

using namespace gpuprof;
using namespace test;

TEST_CASE("the cache keeps each device and driver apart, and damage costs only the entry") {
  const TemporaryFolder folder;
  const Variable place("GPUPROF_PEAKS_DIR", folder / "not/yet");
  const Device plain{"cuda", 0, "Toy", "580", 132, {}};
  Device measured = plain;
  measured.ceilings = {{Resource::dram, 1.5e12, 2.5e12, 3e12}};
  core::cache_ceilings(measured);

  Device twin = plain;
  twin.index = 3;
  const Ceiling read = core::with_cached_ceilings(twin).ceilings.at(0);
  CHECK(std::tuple(read.supplied, read.measured, read.theoretical) ==
        std::tuple(1.5e12, 2.5e12, 3e12));
  for (const Device& other :
       {Device{"cuda", 0, "Toy", "581", 132, {}}, Device{"opencl", 0, "Toy", "580", 132, {}},
        Device{"cuda", 0, "Toy", "580", 16, {}}})
    CHECK(core::with_cached_ceilings(other).ceilings.empty());

  const std::string whole = read_file(core::cache_path(plain));
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string damaged = whole;
    damaged[at] ^= 0x10;
    for (const std::string& bytes : {damaged, whole.substr(0, at)}) {
      write_file(core::cache_path(plain), bytes);
      for (const Ceiling& one : core::with_cached_ceilings(plain).ceilings)
        REQUIRE(one.measured == 2.5e12);
    }
  }
  const Variable nowhere("GPUPROF_PEAKS_DIR", "/dev/null/peaks");
  CHECK_THROWS_WITH(core::cache_ceilings(measured), has_text("/dev/null/peaks"));
}

TEST_CASE("rates that cannot be, and resources of a later release, are left out") {
  const std::string bytes = core::encoded(core::DeviceDef{
      .ceilings = {
          {Resource::l1, NAN, 7e12, -1}, {Resource{99}, 1e9}, {Resource::fp32, 0, INFINITY}}});
  const std::vector<Ceiling> kept = core::valid_ceilings(
      core::decode<core::DeviceDef>(std::string_view(bytes).substr(2)).ceilings);
  REQUIRE(kept.size() == 1);
  CHECK(kept[0].per_second() == 7e12);
  CHECK(!kept[0].theoretical);
}

TEST_CASE("a list is split at the commas outside brackets") {
  CHECK(listed_in(" a , k<1, 2>(int, int),,b*") ==
        std::vector<std::string>{"a", "k<1, 2>(int, int)", "b*"});
  CHECK(listed_in("").empty());
}
