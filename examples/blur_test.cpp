// The Catch2 tests of docs/assertions.md and docs/diff.md.
#include <gpuprof/catch2.hpp>

#include "blur.hpp"

using namespace gpuprof::expect;

TEST_CASE("a blur is two kernels, and stays on the device") {
  gpuprof::prepare();
  example::Blur blur(512, 7);
  blur.upload();

  const gpuprof::Profile profile = gpuprof::profile([&] {
    GPUPROF_SCOPE("blur");
    blur.separable();
  });

  CHECK_THAT(profile.scope("blur"), launches(2, "blur_line") && has_grid({32, 64, 1}));
  CHECK_THAT(profile.scope("blur"), copies_nothing_to_host() && never_synchronises());
}

TEST_CASE("time the blur", "[benchmark]") {
  gpuprof::prepare();
  example::Blur blur(512, 7);
  blur.upload();

  const gpuprof::BenchmarkResult result = gpuprof::benchmark("blur", [&] { blur.separable(); });
  std::cout << result;
  REQUIRE(result);
  result.save("blur.json");
}
