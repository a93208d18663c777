#include <clocale>
#include <iomanip>

#include "support/made_up.hpp"
#include "support/profiles.hpp"
#include "support/readers.hpp"

using namespace gpuprof;
using test::Json;

namespace {

test::MadeUpWindow small_run() {
  test::MadeUpWindow window;
  window.begin("step", 0);
  window.call("cuMemcpyHtoD", 107, 1000, 4000);
  window.call("cuLaunchKernel", 108, 6000, 1'538'300);
  window.end(1'600'000);
  window.copy(ActivityKind::copy_htod, 107, 2500, 1248, 80);
  window.kernel("add", 108, 1'550'000, 2272, 16);
  return window;
}

std::string first_lines(const std::string& text, int count) {
  std::size_t end = 0;
  while (count-- > 0) end = text.find('\n', end) + 1;
  return text.substr(0, end);
}

std::string everything(const Profile& profile) {
  std::string text;
  for (const View view : test::all_views()) {
    text += profile.report(view).text() + profile.report(view).csv() + profile.report(view).json();
  }
  return text;
}

}  // namespace

// clang-format off
TEST_CASE("the summary has nvprof's layout") {
  const Profile profile = small_run().stop(1'700'000);
  CHECK(profile.summary().text() ==
    "            Type  Time(%)      Time     Calls       Avg       Min       Max  Name\n"
    " GPU activities:   64.55%  2.2720us         1  2.2720us  2.2720us  2.2720us  add\n"
    "                   35.45%  1.2480us         1  1.2480us  1.2480us  1.2480us  [CUDA memcpy HtoD]\n"
    "      API calls:   99.74%  1.5383ms         1  1.5383ms  1.5383ms  1.5383ms  cuLaunchKernel\n"
    "                    0.26%  4.0000us         1  4.0000us  4.0000us  4.0000us  cuMemcpyHtoD\n"
    "\ngpuprof's own cost: about 3.1us of host time, under 1% of the recorded time (modelled).\n");
  CHECK(first_lines(profile.summary().csv(), 3) ==
    "\"Type\",\"Time(%)\",\"Time\",\"Calls\",\"Avg\",\"Min\",\"Max\",\"Name\"\n"
    ",%,ms,,ms,ms,ms,\n"
    "\"GPU activities\",64.545455,0.002272,1,0.002272,0.002272,0.002272,\"add\"\n");
  CHECK(first_lines(profile.summary({TimeUnit::us}).text(), 3) ==
    "            Type  Time(%)      Time     Calls       Avg       Min       Max  Name\n"
    "                        %        us                  us        us        us\n"
    " GPU activities:    64.55  2.272000         1  2.272000  2.272000  2.272000  add\n");
}

TEST_CASE("the GPU trace has nvprof's layout") {
  const Profile profile = small_run().stop(1'700'000);
  CHECK(first_lines(profile.trace().text(), 3) ==
    "   Start  Duration            Grid Size      Block Size     Regs*    SSMem*    DSMem*      Size  Throughput  SrcMemType  DstMemType           Device   Context    Stream  Name\n"
    "2.5000us  1.2480us                    -               -         -         -         -       80B  61.133MB/s    Pageable      Device  Quadro M1000M (         1         7  [CUDA memcpy HtoD]\n"
    "1.5500ms  2.2720us              (1 1 1)         (1 1 1)        32        0B        0B         -           -           -           -  Quadro M1000M (         1        16  add [108]\n");
  CHECK(profile.trace().csv() ==
    R"("Start","Duration","Grid X","Grid Y","Grid Z","Block X","Block Y","Block Z","Registers Per Thread","Static SMem","Dynamic SMem","Size","Throughput","SrcMemType","DstMemType","Device","Context","Stream","Name","Correlation_ID")" "\n"
    "ms,us,,,,,,,,B,B,B,MB/s,,,,,,,\n"
    R"x(0.002500,1.248000,,,,,,,,,,80,61.132969,"Pageable","Device","Quadro M1000M (0)","1","7","[CUDA memcpy HtoD]",107)x" "\n"
    R"x(1.550000,2.272000,1,1,1,1,1,1,32,0,0,,,,,"Quadro M1000M (0)","1","16","add",108)x" "\n");
}

TEST_CASE("the API trace has nvprof's layout") {
  const Profile profile = small_run().stop(1'700'000);
  CHECK(profile.api_trace().text() ==
    "   Start  Duration  Name\n"
    "1.0000us  4.0000us  cuMemcpyHtoD\n"
    "6.0000us  1.5383ms  cuLaunchKernel (add [108])\n"
    "\ngpuprof's own cost: about 3.1us of host time, under 1% of the recorded time (modelled).\n");
  CHECK(profile.api_trace({TimeUnit::ns}).csv() ==
    "\"Start\",\"Duration\",\"Name\",\"Correlation_ID\"\n"
    "ns,ns,,\n"
    "1000,4000,\"cuMemcpyHtoD\",107\n"
    "6000,1538300,\"cuLaunchKernel\",108\n");
}

TEST_CASE("the scope tree shows host and device time, and what each scope launched") {
  CHECK(first_lines(small_run().stop(1'700'000).scopes().text(), 4) ==
    "   Calls      Host       GPU      Busy      Span  Kernels  Copies    Median       Max  Name\n"
    "       1  1.6000ms  3.5200us  3.5200us  1.5498ms        1       1  1.6000ms  1.6000ms  step\n"
    "       1            2.2720us                                                             * add\n"
    "       1            1.2480us                                                             * [CUDA memcpy HtoD]\n");
}
// clang-format on

TEST_CASE("without copies the trace leaves their columns out, but JSON keeps every key") {
  test::MadeUpWindow window;
  window.kernel("k", 1, 0, 200);
  const Report trace = window.stop(300).trace();
  CHECK_THAT(trace.text(), !has_text("Throughput"));
  const Json row = Json::parse(trace.json())["gpu_trace"].at(0);
  CHECK(row.at("bytes").is_null());
  CHECK(row.at("duration_ns") == 200);
  CHECK(row.at("grid") == Json{1, 1, 1});
}

TEST_CASE("the summary's JSON keeps the contract") {
  const Json found = Json::parse(small_run().stop(1'700'000).summary().json()).flatten();
  const Json promised = Json::parse(R"({"schema": 1,
    "gpu_activities": [{"name": "add", "kind": "kernel", "calls": 1, "total_ns": 2272, "min_ns": 2272, "max_ns": 2272,
                        "bytes": 0, "median_ns": 2272, "p99_ns": 2272, "stddev_ns": null},
                       {"kind": "copy_htod", "bytes": 80}],
    "api_calls": [{"name": "cuLaunchKernel", "calls": 1, "total_ns": 1538300, "min_ns": 1538300, "max_ns": 1538300}],
    "scopes": [{"path": ["step"], "calls": 1, "host_ns": 1600000, "gpu_ns": 3520, "gpu_busy_ns": 3520,
                "gpu_span_ns": 1549772, "kernels": 1}],
    "completeness": {"kept": 5, "dropped": 0, "invalid": 0, "untimed": 0, "pending": 0},
    "diagnostics": []})")
                            .flatten();
  for (const auto& entry : promised.items()) CHECK(found.at(entry.key()) == entry.value());
}

TEST_CASE("what is not known is null or a dash, never zero") {
  test::MadeUpWindow window;
  window.kernel("k", 1, 0, 0, 7, Timing::untimed);
  window.copy(ActivityKind::copy_dtoh, 2, 10, 10, std::nullopt);
  const Profile profile = window.stop(100);
  const Json rows = Json::parse(profile.summary().json())["gpu_activities"];
  CHECK(rows.at(0).at("bytes").is_null());
  CHECK(rows.at(1).at("total_ns").is_null());
  CHECK(rows.at(1).at("calls") == 1);
  CHECK_THAT(profile.summary().text(),
             has_text("-         -         1         -         -         -  k\n"));
  CHECK_THAT(profile.trace().text(), has_text("k [1] (untimed)"));
}

TEST_CASE("every view in every format says when it is incomplete, and why") {
  test::MadeUpWindow window = GENERATE(true, false) ? small_run() : test::MadeUpWindow();
  window.add(core::Loss{{}, core::LossCause::buffer_full, 12});
  const Profile profile = window.stop(1'700'000);
  for (const View view : test::all_views()) {
    const Report report = profile.report(view);
    for (const std::string& text : {report.text(), report.csv()}) {
      CHECK_THAT(text, has_text("incomplete") && has_text("12 dropped") &&
                           has_text("buffer was full") && has_text("buffer_bytes"));
    }
    CHECK_NOTHROW(test::parse_csv(report.csv()));
    const Json json = Json::parse(report.json());
    CHECK(json.at("complete") == false);
    CHECK(json["completeness"]["dropped"] == 12);
    CHECK(json["diagnostics"].at(0)["code"] == "buffer_full");
  }
}

TEST_CASE("a profile that is incomplete for no counted loss shows no row of zeros") {
  test::MadeUpWindow window = small_run();
  window.add(
      core::DiagnosticRecord{Severity::error, "file_cut", "core", "It ends early.", "Copy it."});
  CHECK_THAT(window.stop(1'700'000).summary().text(),
             has_text("incomplete") && has_text("It ends early.") && !has_text("0 dropped"));
}

TEST_CASE("neither the locale nor the stream's state changes a report") {
  struct German : std::numpunct<char> {
   protected:
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  const std::string plain = everything(small_run().stop(1'700'000));
  const std::string summary = small_run().stop(1'700'000).summary().text();

  const std::locale old = std::locale::global(std::locale(std::locale(), new German));
  // The build makes this locale, and ctest says where it is.
  const bool has_c_locale = std::setlocale(LC_ALL, "de_DE.UTF-8") != nullptr;
  const std::string local = everything(small_run().stop(1'700'000));
  std::ostringstream stream;
  stream << std::hex << std::setw(500) << small_run().stop(1'700'000).summary();
  std::locale::global(old);

  if (!has_c_locale) WARN("skipped the C library's half: de_DE.UTF-8 is not installed");
  CHECK(local == plain);
  CHECK(stream.str() == summary);
}
