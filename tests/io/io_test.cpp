// Linked with the two shared libraries, as a user's program is.
#include <gpuprof/io.h>
#include <gpuprof/io.hpp>

#include <unistd.h>

#include <array>

#include "support/catch.hpp"
#include "support/files.hpp"

using namespace gpuprof;

namespace {

std::string data_file(const std::string& name) {
  return GPUPROF_TEST_DATA "/" + name;
}

}  // namespace

TEST_CASE("io::load reads other tools' traces and captures, and adds them up") {
  const Profile trace = io::load(data_file("import/kineto.json"));
  const Profile capture = Profile::load(data_file("cuda-waits.gpuprof"));
  REQUIRE(!trace.activities().empty());
  const Profile both = io::load({data_file("import/kineto.json"), data_file("cuda-waits.gpuprof")});
  CHECK(both.summary().json() == (trace + capture).summary().json());
  CHECK(io::load({data_file("import/77_agent_info.csv"), data_file("import/77_kernel_trace.csv")})
            .windows() == 1);
  CHECK_THROWS_AS(io::load(data_file("README.md")), Error);
}

TEST_CASE("io::load_totals keeps only a capture's totals") {
  const Profile totals = io::load_totals(data_file("cuda-waits.gpuprof"));
  CHECK(totals.activities().empty());
  CHECK(totals.summary().json() ==
        Profile::load_totals(data_file("cuda-waits.gpuprof")).summary().json());
}

TEST_CASE("io::load reads a pipe") {
  std::ostringstream text;
  text << std::ifstream(data_file("import/nvprof.csv")).rdbuf();
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  REQUIRE(write(ends[1], text.str().data(), text.str().size()) > 0);
  close(ends[1]);
  const Profile piped = io::load("/dev/fd/" + std::to_string(ends[0]));
  close(ends[0]);
  CHECK(piped.trace().csv() == io::load(data_file("import/nvprof.csv")).trace().csv());
}

TEST_CASE("each format is written where its table entry says") {
  const Profile profile = io::load(data_file("import/kineto.json"));
  for (const ExportFormatInfo& info : export_formats()) {
    CAPTURE(std::string(info.name));
    const test::TemporaryFolder folder;
    const std::string path = folder / ("run" + std::string(info.endings.front()));
    CHECK(parse_export_format(info.name) == info.format);
    CHECK(export_format_of_path(path) == info.format);
    if (info.needs_io) {
      CHECK_THROWS_WITH(profile.export_to(path, info.format), has_text("needs gpuprof::io"));
      CHECK(folder.entries() == 0);
    }
    io::export_to(profile, path, info.format);
    CHECK(std::filesystem::is_directory(path) == (info.target == ExportFormatInfo::Target::folder));
    CHECK(!std::filesystem::is_empty(path));
    std::ostringstream stream;
    if (info.target == ExportFormatInfo::Target::stream) {
      io::export_to(profile, stream, info.format);
      CHECK(stream.str().size() == std::filesystem::file_size(path));
    } else {
      CHECK_THROWS_WITH(io::export_to(profile, stream, info.format), has_text("give a path"));
    }
  }
  CHECK(!export_format_of_path("run.txt"));
  CHECK_THROWS_WITH(parse_export_format("pdf"), has_text("perfetto"));
}

TEST_CASE("an export returns notes on what it lacks") {
  std::ostringstream out;
  const auto notes =
      io::export_to(io::load_totals(data_file("cuda-waits.gpuprof")), out, ExportFormat::perfetto);
  REQUIRE(!notes.empty());
  CHECK_THAT(notes.back(), has_text("totals"));
}

TEST_CASE("io::diff_files compares other tools' traces") {
  const std::string trace = data_file("import/kineto.json");
  const Diff found = io::diff_files(trace, trace);
  CHECK(found.rows.size() > 1);
  CHECK(found.exit_status() == 0);
}

TEST_CASE("the C API loads a trace, exports it and reports errors") {
  const test::TemporaryFolder folder;
  const std::string trace = data_file("import/kineto.json");
  const std::array<const char*, 2> paths{trace.c_str(), nullptr};
  gpuprof_profile* profile = gpuprof_io_load(paths.data(), 1);
  REQUIRE(profile != nullptr);
  CHECK(gpuprof_io_export(profile, (folder / "run.json").c_str(), nullptr) == GPUPROF_OK);
  CHECK(io::load(folder / "run.json").activities().size() == io::load(trace).activities().size());
  CHECK(gpuprof_io_export(profile, (folder / "run").c_str(), "ctf") == GPUPROF_OK);
  CHECK(std::filesystem::exists(folder / "run/metadata"));
  CHECK(gpuprof_io_export(profile, (folder / "run.txt").c_str(), nullptr) == GPUPROF_FAILED);
  CHECK_THAT(gpuprof_last_error(), has_text("does not tell the format"));
  gpuprof_profile_free(profile);
  CHECK(gpuprof_io_load_totals(paths.data(), 2) == nullptr);
  CHECK_THAT(gpuprof_last_error(), has_text("is NULL"));
}
