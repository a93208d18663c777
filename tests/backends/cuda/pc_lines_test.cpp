// Looks lines up in a stored cubin with the real CUPTI. tests/data/README.md has its source.
#include "backends/cuda/counters/pc_lines.hpp"

#include <iostream>
#include <optional>

#include "base/file.hpp"
#include "core/record/life_cycle.hpp"
#include "support/catch.hpp"

using namespace gpuprof;

namespace {

std::string stored_cubin(const std::string& name) {
  return read_regular_file(GPUPROF_TEST_DATA "/" + name, 1 << 20).value();
}

void skip_without(const cuda::Cupti& cupti) {
  if (cupti.error.empty()) return;
  std::cout << "skipped: " << cupti.error << std::endl;
  std::exit(77);
}

std::uint64_t crc_of(const cuda::Cupti& cupti, const std::string& cubin) {
  decltype(&cuptiGetCubinCrc) compute = nullptr;
  REQUIRE(cupti.library.bind(compute, "cuptiGetCubinCrc"));
  CUpti_GetCubinCrcParams crc{CUpti_GetCubinCrcParamsSize, cubin.size(), cubin.data(), 0};
  REQUIRE(compute(&crc) == CUPTI_SUCCESS);
  return crc.cubinCrc;
}

}  // namespace

// It runs alone, since it must make the first look-up of its process.
TEST_CASE("a recording that ends at exit gets the lines of a new cubin", "[.at_exit]") {
  static const cuda::Cupti cupti(0);
  skip_without(cupti);
  const std::string early = stored_cubin("lines.cubin");
  const std::string late = early + std::string(8, '\0');
  static cuda::CubinStore store;
  store.add(1, early);
  store.add(2, late);
  static const cuda::ProgramCounter last_sample{crc_of(cupti, late), "scale", 0x70};
  static std::optional<cuda::LineFinder> finder;
  core::run_at_exit(core::ExitStep::process_recording, [] {
    if (finder->find(last_sample).line == 5) return;
    std::cerr << "The look-up at exit failed.\n";
    std::_Exit(1);
  });
  finder.emplace(cupti, store);
  CHECK(finder->find({crc_of(cupti, early), "scale", 0x10}).line == 3);
}

TEST_CASE("each instruction of a cubin gets its line, and an inlined one its own file's") {
  const cuda::Cupti cupti(0);
  skip_without(cupti);
  const std::string cubin = stored_cubin("lines.cubin");
  const std::uint64_t crc = crc_of(cupti, cubin);

  cuda::CubinStore store;
  cuda::LineFinder finder(cupti, store);
  const auto place = [&](std::uint64_t offset, const char* function = "scale") {
    const cuda::SourcePlace found = finder.find({crc, function, offset});
    return found.file + ":" + std::to_string(found.line);
  };
  CHECK(place(0x50) == ":0");  // its module has not been seen yet
  store.add(1, cubin);
  // These are from `readelf --debug-dump=decodedline`.
  CHECK(place(0x00) == "/tmp/kernels/lines.cu:2");
  CHECK(place(0x10) == "/tmp/kernels/lines.cu:3");
  CHECK(place(0x50) == "/tmp/kernels/lines.cu:3");
  CHECK(place(0x60) == "/tmp/kernels/square.cuh:2");
  CHECK(place(0x70) == "/tmp/kernels/lines.cu:5");
  CHECK(place(0x80) == "/tmp/kernels/lines.cu:6");
  CHECK(place(0x10, "absent") == ":0");
}

TEST_CASE("only cubins with a line table are kept, each once and within the bound") {
  const std::string cubin = stored_cubin("lines.cubin");
  cuda::CubinStore store(cubin.size() + 100);
  std::uint32_t id = 0;
  for (const std::string& bytes : {stored_cubin("device-graph-launch.cubin"), cubin.substr(0, 80),
                                   std::string(), cubin, cubin})
    store.add(++id, bytes);
  CHECK(store.after(0) == std::vector<std::string_view>{cubin});
  CHECK_FALSE(store.has_overflowed());
  store.add(++id, cubin + '\0');
  CHECK(store.after(1).empty());
  CHECK(store.has_overflowed());
}
