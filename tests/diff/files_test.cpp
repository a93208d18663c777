#include "support/files.hpp"
#include "support/catch.hpp"
#include "support/readers.hpp"
#include "support/results.hpp"

using namespace gpuprof;
using namespace test;

namespace {

/// As Google Benchmark writes five repetitions of one case.
std::string foreign(double time, const std::string& unit) {
  std::string text = R"({"context": {"caches": []}, "benchmarks": [)";
  for (int index = 0; index < 5; ++index) {
    text += R"({"name": "BM_NaN", "run_type": "iteration", "idle": NaN, "time_unit": ")" + unit +
            R"(", "real_time": )" + std::to_string(time * (1 + index / 1000.0)) + "},\n";
  }
  return text +
         R"({"name": "BM_NaN_cv", "run_type": "aggregate", "aggregate_name": "cv", "real_time": -NaN, "x": -Infinity}]})";
}

struct Runs : TemporaryFolder {
  std::string file(const std::string& name, const std::string& bytes) const {
    std::filesystem::create_directories(std::filesystem::path(*this / name).parent_path());
    write_file(*this / name, bytes);
    return *this / name;
  }
};

}  // namespace

TEST_CASE("benchmark files of schema 1, from a real GPU") {
  const Diff found =
      diff_files(data_file("benchmark-1.json"), data_file("benchmark-1-planted.json"));
  CHECK(found.exit_status() == 1);
  CHECK(found.rows.size() == 6);
  CHECK(found.rows[0].name == "step: brief(float*, int)");
  CHECK(found.rows[1].gate == DiffRow::Gate::passed);
  CHECK(found.rows[1].base->launches == 3);
  CHECK(found.base_devices.at(0).name == "NVIDIA H200");
}

TEST_CASE_METHOD(Runs, "saved results compare as they do in memory") {
  std::minstd_rand random(1);
  const auto made = [&](double ns, const char* name) {
    BenchmarkResults results;
    results += result_of("a", around(ns, 0.02, 33, random), some_cpu);
    results.rows[0].core_time = {ns, ns, false};
    results.rows[0].kernels = {
        {"k", ActivityKind::kernel, 2, *timings_of(around(ns / 2, 0.02, 7, random))}};
    results.rows[0].diagnostics = {
        {"throttled", Severity::warning, "cuda", "It was hot.", "Cool it."}};
    results += BenchmarkResult{.name = "b", .status = BenchmarkResult::Status::skipped};
    results +=
        BenchmarkResult{.name = "c", .status = BenchmarkResult::Status::threw, .message = "No."};
    results.save(*this / name);
    return results;
  };
  const Diff in_memory = diff(made(1e5, "base"), made(2e5, "new"));
  CHECK(diff_files(*this / "base", *this / "new").text() == in_memory.text());
  CHECK_THAT(in_memory.text(), has_text("a: It was hot."));
}

TEST_CASE_METHOD(Runs, "Google Benchmark's own files, in any unit and as editors save them") {
  const std::string base = file("base", foreign(1000, "us"));
  CHECK(diff_files(base, file("new", foreign(2, "ms"))).exit_status() == 1);
  CHECK(std::abs(*diff_files(base, file("new", foreign(1e6, "ns"))).rows.at(0).change) < 1e-9);

  std::string saved = "\xef\xbb\xbf\r\n";
  for (const char byte : foreign(1000, "us")) saved += byte == '\n' ? "\r\n" : std::string(1, byte);
  CHECK(diff_files(base, file("new", saved)).json() == diff_files(base, base).json());

  const Diff aggregates = diff_files(
      base, file("new", R"({"benchmarks": [{"name": "BM_NaN_median", "run_name": "BM_NaN",
      "run_type": "aggregate", "aggregate_name": "median", "real_time": 2, "time_unit": "s"}]})"));
  CHECK(aggregates.rows.at(0).current->median_ns == 2e9);
  CHECK(aggregates.exit_status() == 3);
}

TEST_CASE_METHOD(Runs, "files with aggregates only are judged by their median and deviation") {
  const auto aggregates = [&](const std::string& name, double median, double deviation) {
    Json rows;
    for (const auto& [kind, time] : {std::pair("median", median), std::pair("stddev", deviation)}) {
      rows.push_back({{"name", std::string("BM_") + kind},
                      {"run_name", "BM"},
                      {"run_type", "aggregate"},
                      {"aggregate_name", kind},
                      {"repetitions", 10},
                      {"real_time", time},
                      {"time_unit", "us"}});
    }
    return file(name, Json{{"benchmarks", rows}}.dump());
  };
  const std::string base = aggregates("base", 100, 1);
  CHECK(diff_files(base, aggregates("new", 200, 2)).exit_status() == 1);
  CHECK(diff_files(base, aggregates("new", 50, 1)).exit_status() == 0);
  CHECK(diff_files(base, aggregates("new", 200, 150)).exit_status() == 3);
}

TEST_CASE_METHOD(Runs, "a bad file is refused with its name and the cause") {
  const std::string good = foreign(1, "us");
  const auto row = [](const std::string& keys) {
    return R"({"benchmarks": [{"name": "a", "real_time": 1}, {)" + keys + "}]}";
  };
  for (const auto& [bytes, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "is empty"},
           {"Name,Time\n", "neither a gpuprof capture"},
           {"\x1f\x8b", "gunzip"},
           {std::string("\xff\xfe{\0", 4), "UTF-16"},
           {"Running...\n" + good, "other text ahead"},
           {good.substr(0, 200), "line 2"},
           {good + good, "not valid JSON"},
           {"{\"a\": " + std::string(100'000, '['), "more than 64 deep"},
           {"{}", "no \"benchmarks\""},
           {Profile().summary().json(), "Compare the captures"},
           {R"({"benchmarks": 7})", "is not a list"},
           {row(R"("name": "b")"), R"(row 2 of "benchmarks", "real_time")"},
           {row(R"("real_time": 1)"), "\"name\""},
           {row(R"("name": "b", "real_time": -1)"), "\"real_time\""},
           {row(R"("name": "b", "real_time": NaN)"), "\"real_time\""},
           {row(R"("name": "b", "real_time": "1,5")"), "\"real_time\""},
           {row(R"("name": "b", "real_time": 1, "time_unit": "h")"), "\"time_unit\""},
           {row(R"("name": "b", "gpuprof": {"schema": 2})"), "newer gpuprof"},
           {read_file(data_file("gate-base.gpuprof")), "two of one kind"}}) {
    CHECK_THROWS_WITH(diff_files(file("good", good), file("bad", bytes)),
                      has_text(*this / "bad") && has_text(cause));
  }
  std::filesystem::resize_file(file("huge", good), std::size_t{1} << 30);
  CHECK_THROWS_WITH(diff_files(*this / "huge", *this / "good"), has_text("128 MiB"));
  CHECK_THROWS_WITH(diff_files(*this / "good", *this / "absent"), has_text("No such file"));
}

TEST_CASE_METHOD(Runs, "a folder holds repeated runs") {
  const std::string capture = read_file(data_file("gate-base.gpuprof"));
  file("runs/1.gpuprof", capture);
  file("runs/second", read_file(data_file("gate-unchanged.gpuprof")));
  file("runs/._1.gpuprof", "made by an archiver");
  file("runs/older/1.gpuprof", "in a folder below");
  file("runs/log.txt", "the program's output");
  const Diff found = diff_files(*this / "runs", data_file("gate-planted.gpuprof"));
  CHECK(found.exit_status() == 1);
  CHECK(found.rows[0].base->runs == 2);
  CHECK(found.rows[0].base->samples == 60);
  CHECK_THAT(found.text(), has_text("log.txt"));

  file("runs/3.gpuprof", "");
  CHECK_THROWS_WITH(diff_files(*this / "runs", *this / "runs"), has_text("3.gpuprof is empty"));
  file("runs/3.gpuprof", capture.substr(0, capture.size() - 10));
  CHECK(diff_files(*this / "runs", *this / "runs").exit_status() == 3);
  file("runs/4.json", foreign(1, "us"));
  CHECK_THROWS_WITH(diff_files(*this / "runs", *this / "runs"),
                    has_text("both captures and benchmark files"));
  file("none/log.txt", "text");
  CHECK_THROWS_WITH(diff_files(*this / "none", *this / "none"), has_text("holds no capture"));
}
