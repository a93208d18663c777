// Apart from layout_test.cpp, so that its skip is reported and hides no other case.
#include <cstdlib>
#include <iostream>

#include "backends/rocm/layout.hpp"
#include "support/catch.hpp"

using namespace gpuprof::rocm;

TEST_CASE("the installed headers give the known offsets") {
  const std::optional<Layout> measured = measured_layout();
  if (!measured || !measured->version.before(6, 5)) {
    std::cout << "skipped: the build found no headers of HIP 6.4 or older\n";
    std::exit(77);
  }
  // Debian's 5.2 has a smaller block than 5.6, and the same arguments.
  const Layout known =
      layout_for(measured->version.major == 5 ? Version{5, 6} : measured->version, {}).value();
  CHECK(measured->calls.size() > 50);
  for (const auto& [name, call] : measured->calls) {
    CAPTURE(name);
    CHECK(call.offsets == known.calls.at(name).offsets);
  }
  CHECK(std::pair(measured->registers, measured->static_shared) ==
        std::pair(known.registers, known.static_shared));
}
