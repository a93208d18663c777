// What can be checked of CUDA's ceilings without a GPU.
#include <map>

#include "backends/cuda/ceilings.hpp"
#include "backends/cuda/driver.hpp"
#include "fakes/fake_cuda_driver.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

using namespace gpuprof;

namespace {

/// In TFLOP/s or TB/s, to three digits.
std::map<Resource, std::string> rounded(const std::vector<Ceiling>& ceilings) {
  std::map<Resource, std::string> found;
  for (const Ceiling& one : ceilings) {
    std::ostringstream text;
    text.precision(3);
    text << one.theoretical.value() / 1e12;
    found[one.resource] = text.str();
  }
  return found;
}

}  // namespace

TEST_CASE("theoretical peaks are those of NVIDIA's data sheets") {
  using enum Resource;
  using Sheet = std::map<Resource, std::string>;
  CHECK(rounded(cuda::theoretical_ceilings({80, 108, 1'410'000, 1'593'000, 5120, 2})) ==
        Sheet{{fp32, "19.5"}, {fp64, "9.75"}, {tensor, "312"}, {dram, "2.04"}});  // A100 80 GB SXM
  CHECK(rounded(cuda::theoretical_ceilings({89, 128, 2'520'000, 10'501'000, 384, 64})) ==
        Sheet{{fp32, "82.6"}, {fp64, "1.29"}, {dram, "1.01"}});  // RTX 4090
  CHECK(cuda::theoretical_ceilings({990, 100, 1'000'000, 0, 0, 0}).empty());

  fake_driver::initialised = true;
  const Sheet h100 = rounded(cuda::Driver().devices().at(0).ceilings);
  CHECK(std::pair(h100.at(fp32), h100.at(dram)) ==
        std::pair<std::string, std::string>("66.9", "3.35"));
}

TEST_CASE("every probe assembles for its chip, without spills or serialised matrix work") {
  const char* ptxas = std::getenv("GPUPROF_TEST_PTXAS");
  if (ptxas == nullptr) {
    WARN("skipped: there is no ptxas");
    return;
  }
  const test::TemporaryFolder folder;
  for (const std::uint64_t capability : {75, 80, 90}) {
    std::vector<std::string> sources{cuda::reading_probe(false), cuda::reading_probe(true)};
    for (const cuda::ArithmeticProbe& probe : cuda::arithmetic_probes(capability))
      sources.push_back(probe.ptx);
    for (const std::string& source : sources) {
      test::write_file(folder / "probe.ptx", source);
      const std::string command = std::string(ptxas) + " -v -arch=sm_" +
                                  std::to_string(capability) + (capability == 90 ? "a" : "") +
                                  " -o " + (folder / "probe.cubin") + " " + (folder / "probe.ptx") +
                                  " 2>" + (folder / "log");
      const int status = std::system(command.c_str());
      const std::string log = test::read_file(folder / "log");
      INFO(log << source.substr(0, 2000));
      REQUIRE(status == 0);
      CHECK_THAT(log, has_text(" 0 bytes spill stores") && !has_text("serialized"));
    }
  }
}
