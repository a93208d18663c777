// Sweeps, and how results are shown and saved.
#include "support/files.hpp"
#include "support/profiles.hpp"
#include "support/readers.hpp"
#include "support/results.hpp"

using namespace gpuprof;
using namespace test;
using Is = BenchmarkResult::Status;

TEST_CASE("a result shows every figure") {
  BenchmarkResult result =
      result_of("saxpy", {10'000, 10'100, 10'200, 10'300, 10'400, 10'500, 30'000});
  result.kernels = {{"axpy(int)", ActivityKind::kernel, 2, *timings_of({5000, 5100})}};
  result.flops_per_second = {2.5e12, 2e12};
  result.allocations = 0.5;
  result.allocated_bytes = 2048;
  const std::string text = result.text();
  for (const char* part :
       {"saxpy: 7 samples of 4 evaluations, on Some GPU, driver 1\n",
        "10.000us … 30.000us  10.300us  10.000us … 30.000us  13.071us ± 7.4668us         1         "
        "device time\n",
        "5.0000us … 5.1000us  5.0500us                    -      5.0500us ± 71ns         0      2  "
        "axpy(int)\n",
        "█", "11.350us and up\n", "2.000 TFLOP/s at the median, 2.500 TFLOP/s at the minimum",
        "1 launch, 0B copied, 0 synchronisations, 0.5 device allocations of 2.0000KB in all"})
    CHECK_THAT(text, has_text(part));
}

TEST_CASE("the JSON has a row for each repetition, and every sample once") {
  std::minstd_rand random(1);
  const int count = GENERATE(1, 3, 10, 47);
  BenchmarkResults results;
  results += result_of("a/n:1", around(1e4, 0.1, count, random));
  results.rows[0].bytes_per_second = {2e9, 1e9};
  results += BenchmarkResult{.name = "a/n:2", .status = Is::threw, .message = "It threw."};
  const Json document = Json::parse(results.json());
  CHECK(document["context"]["driver"] == "driver 1");

  std::vector<double> samples;
  int repetitions = 0;
  int iterations = 0;
  for (const Json& row : document["benchmarks"]) {
    if (row["name"] != "a/n:1") continue;
    const std::vector<double> own = row["gpuprof"]["device_samples_ns"];
    CHECK(row["repetition_index"] == repetitions++);
    CHECK(row["real_time"] == timings_of(own)->median_ns);
    CHECK(row["time_unit"] == "ns");
    const double bytes = row["bytes_per_second"].get<double>() * row["real_time"].get<double>();
    CHECK(std::abs(bytes / (1e9 * results.rows[0].device_time->median_ns) - 1) < 1e-9);
    iterations += row["iterations"].get<int>();
    samples.insert(samples.end(), own.begin(), own.end());
  }
  CHECK(repetitions == std::min(count, 10));
  CHECK(iterations == 4 * count);
  CHECK(samples == results.rows[0].device_time->samples_ns);
  CHECK(document["benchmarks"].back()["error_message"] == "It threw.");
  CHECK(document["benchmarks"].back()["per_family_instance_index"] == 1);
  CHECK(document["gpuprof"]["results"][0]["device_time"]["median_ns"] ==
        results.rows[0].device_time->median_ns);
  CHECK(document["gpuprof"]["results"][1]["device_time"].is_null());
}

TEST_CASE("the JSON's context takes a commit and the user's entries, and keeps its own") {
  const Variable commit("GPUPROF_COMMIT", "abc123");
  const Variable entries("GPUPROF_CONTEXT", "branch=main, runner=shared,date=today");
  BenchmarkResult result = result_of("x", {1, 2, 3});
  result.context["runner"] = "a \"big\" one";
  const Json context = Json::parse(result.json())["context"];
  CHECK((context["commit"] == "abc123" && context["branch"] == "main"));
  CHECK(context["runner"] == "a \"big\" one");
  CHECK((context["user_date"] == "today" && context["date"] != "today"));
}

TEST_CASE("a name stays text in a result's every form") {
  const std::string name = "a\x1b[2J\n\"\xff|`<b>";
  BenchmarkResults results;
  results += result_of(name, {1, 2, 3}, {"cuda", 0, name, name});
  results.rows[0].kernels = {{name, ActivityKind::kernel, 1, *timings_of({1})}};
  results += BenchmarkResult{.name = name + "2", .status = Is::threw, .message = name};
  const Diff found = diff(results, results);
  for (const std::string& text : {results.text(), results.rows[0].text(), results.json(),
                                  found.text(), found.json(), found.markdown()})
    CHECK(text.find_first_of("\x1b\xff") == std::string::npos);
  CHECK(Json::accept(results.json()));
  CHECK(Json::accept(found.json()));
  CHECK_THAT(found.markdown(), has_text("&#124;&#96;&#60;b&#62;</code>") && !has_text("<b>"));
}

TEST_CASE("a save that fails leaves the old file") {
  const TemporaryFolder folder;
  write_file(folder / "out.json", "old");
  {
    const FileSizeLimit limit(100);
    CHECK_THROWS_AS(result_of("a", {1, 2}).save(folder / "out.json"), Error);
  }
  CHECK(read_file(folder / "out.json") == "old");
  CHECK(folder.entries() == 1);
}

TEST_CASE("a sweep visits every point, whatever becomes of the others") {
  BenchmarkOptions options;
  options.recording = with_backend("none");
  options.max_warmup = {};
  options.max_samples = 1;
  const BenchmarkResults results = sweep(
      "s", {{"n", std::vector{1, 2}}, {"x", {0.1F, 2, "auto"}}},
      [](SweepPoint& point) {
        CHECK(point.options.flops == 0);
        point.options.flops = 1;
        if (point.integer("n") == 2 && point.text("x") == "2") return;
        if (point.number("x") < 1) return point.skip("too small");
        point.measure([owned = std::make_unique<int>(1)] { return *owned; });
      },
      options);

  std::vector<std::pair<std::string, Is>> found;
  for (const BenchmarkResult& row : results.rows) found.emplace_back(row.name, row.status);
  CHECK(found == decltype(found){{"s/n:1/x:0.1", Is::skipped},
                                 {"s/n:1/x:2", Is::nothing_launched},
                                 {"s/n:1/x:auto", Is::threw},
                                 {"s/n:2/x:0.1", Is::skipped},
                                 {"s/n:2/x:2", Is::not_started},
                                 {"s/n:2/x:auto", Is::threw}});
  CHECK(!results);
  CHECK_THAT(results.text(), has_text("n  x     Median") && has_text("\"x\" is not a number"));

  const auto nothing = [](SweepPoint&) {};
  CHECK_THROWS_WITH(sweep("s", {{"n", std::vector<int>{}}}, nothing), has_text("no values"));
  CHECK_THROWS_WITH(sweep("s", {{"n", {1}}, {"n", {2}}}, nothing), has_text("twice"));
  CHECK_THROWS_WITH(
      sweep("s", {{"n", std::vector<int>(999)}, {"m", std::vector<int>(999)}}, nothing),
      has_text("100,000"));
}

TEST_CASE("a benchmark inside a window leaves that window alone") {
  const Profile profile = record(with_backend("none"), [] {
    const BenchmarkResult result = gpuprof::benchmark("inner", [] { FAIL("it was called"); });
    CHECK(result.status == Is::not_started);
    CHECK_THAT(result.message, has_text("A window is open"));
    GPUPROF_SCOPE("after");
  });
  CHECK(profile.scope("after").calls == 1);
}
