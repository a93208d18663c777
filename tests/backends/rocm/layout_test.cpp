#include "backends/rocm/layout.hpp"

#include "support/catch.hpp"

using namespace gpuprof::rocm;

TEST_CASE("only known versions, and the one that was measured, get a layout") {
  CHECK(layout_for(Version::of(50'731'921), {})->api_bytes == 840);
  CHECK(layout_for(Version::of(60'342'134), {})->api_bytes == 1520);
  CHECK(layout_for(Version::of(70'253'211), {})->api_bytes == 1520);
  const Layout measured{{7, 1}, 1600};
  CHECK(layout_for({7, 1}, measured)->api_bytes == 1600);
  for (const Version version : {Version{}, {5, 5}, {5, 8}, {6, 5}, {7, 0}, {7, 3}, {8, 1}})
    CHECK(!layout_for(version, measured));
}

TEST_CASE("a call that is not listed gets a role by its name, and none of its arguments is read") {
  const Layout layout = layout_for({6, 3}, {}).value();
  CHECK(layout.of("hipLaunchByPtr").role == Role::kernel);
  CHECK(layout.of("hipMemcpyOfTheFuture").role == Role::copy);
  CHECK(layout.of("hipMemcpyOfTheFuture").offsets.empty());
  CHECK(layout.of("hipGraphAddMemcpyNode").role == Role::other);
  CHECK(layout.of("hipLaunchHostFunc").role == Role::other);
}
