// The analyses on the counters that an H100 gave for limits_cuda.
#include <gpuprof/gpuprof.hpp>

#include "support/catch.hpp"
#include "support/files.hpp"

using namespace gpuprof;

namespace {

constexpr double floats = 1 << 27;

template <class Rows>
auto row_of(const Rows& rows, std::string_view name) {
  const auto found =
      std::ranges::find_if(rows, [&](const auto& row) { return row.name.starts_with(name); });
  REQUIRE(found != rows.end());
  return *found;
}

bool within_3_percent(double value, double truth) {
  return std::abs(value / truth - 1) < 0.03;
}

}  // namespace

TEST_CASE("each kernel gets its roof and its leaf") {
  const auto [name, roof, leaf] = GENERATE(
      table<const char*, Resource, const char*>({{"saxpy", Resource::dram, "long_scoreboard"},
                                                 {"l2_resident", Resource::l2, "long_scoreboard"},
                                                 {"fma_chain", Resource::fp32, "retiring"},
                                                 {"divergent", Resource::fp32, "divergence"},
                                                 {"nvjet", Resource::tensor, "tensor_pipe"}}));
  const Profile profile = Profile::load(test::data_file("h100-counters.gpuprof"));
  CHECK(row_of(profile.roofline().kernels, name).roof == roof);
  CHECK(row_of(profile.top_down().kernels, name).dominant == leaf);
}

TEST_CASE("the time of a replay makes no verdict") {
  CHECK(Profile::load(test::data_file("h100-counters.gpuprof")).critical_path().bound ==
        Bound::unknown);
}

TEST_CASE("counted work equals the arithmetic") {
  const Roofline roofline = Profile::load(test::data_file("h100-counters.gpuprof")).roofline();
  const RooflinePoint saxpy = row_of(roofline.kernels, "saxpy");
  CHECK(saxpy.flops == 2 * floats);
  CHECK(within_3_percent(saxpy.demand(Resource::dram)->amount, 12 * floats));
  CHECK(
      within_3_percent(row_of(roofline.kernels, "nvjet").flops.value(), 2.0 * 8192 * 8192 * 8192));
}

TEST_CASE("the samples under a kernel hold its reads") {
  const Profile profile = Profile::load(test::data_file("h100-samples.gpuprof"));
  const Activity saxpy = row_of(profile.activities(), "saxpy");
  const std::int64_t start = saxpy.start_ns.value();
  double read = 0;
  for (const CounterSample& sample : profile.samples().rows) {
    if (sample.metric == "dram__bytes_read.sum" &&
        sample.start_ns.value() + sample.duration_ns.value() > start &&
        sample.start_ns.value() < start + saxpy.duration_ns.value())
      read += sample.value;
  }
  CHECK(within_3_percent(read, 8 * floats));
}
