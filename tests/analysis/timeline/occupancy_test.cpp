#include "analysis/timeline/occupancy.hpp"

#include "support/catch.hpp"

namespace {

using namespace gpuprof;
using analysis::occupancy_of;

TEST_CASE("occupancy is unknown without a block or a unit") {
  const UnitLimits unit{32, 2048, 32, 65536, 233472, 1024};
  CHECK(occupancy_of({.block = Dim3{256}, .registers = 128}, unit)->share == 0.25);
  CHECK(!occupancy_of({.registers = 128}, unit));
  CHECK(!occupancy_of({.block = Dim3{256}}, {}));
}

}  // namespace
