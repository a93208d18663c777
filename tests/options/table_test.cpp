#include "options/table.hpp"

#include <gpuprof/gpuprof.h>

#include <fstream>
#include <set>
#include <sstream>

#include "report/view_table.hpp"
#include "support/catch.hpp"

namespace {

using gpuprof::options::Spelling;

gpuprof::options::Values values_with(
    std::initializer_list<std::pair<const char*, const char*>> settings) {
  gpuprof::options::Given given{Spelling::flag};
  for (const auto& [key, text] : settings) given.add(gpuprof::options::find(key), text);
  return given.values();
}

std::string manual_page(const std::string& name) {
  std::ostringstream text;
  text << std::ifstream(GPUPROF_TEST_DATA "/../../docs/" + name).rdbuf();
  return text.str();
}

TEST_CASE("the manual has every option and view, and no key is used twice") {
  const std::string page = manual_page("options.md") + manual_page("c-api.md");
  std::set<std::string> keys;
  for (const auto& option : gpuprof::options::all()) {
    INFO(option.key);
    CHECK(keys.insert(option.key).second);
    const std::size_t start = page.find("\n| `" + option.key + "` |");
    REQUIRE(start != std::string::npos);
    const std::string line = page.substr(start, page.find('\n', start + 1) - start);
    if (option.places != gpuprof::options::in_c)
      CHECK_THAT(line, has_text('`' + option.name(Spelling::flag)));
  }
  const std::string reports = manual_page("reports.md");
  for (const auto& view : gpuprof::report::all_views()) {
    CHECK_THAT(reports, has_text('`' + std::string(view.name) + '`'));
    CHECK(gpuprof::parse_view(view.name) == view.view);
    for (const std::string_view key : view.option_keys) CHECK(keys.contains(std::string(key)));
  }
}

TEST_CASE("text becomes the fields' values") {
  using namespace std::chrono_literals;
  const auto values = values_with({{"buffer_bytes", "1.5MiB"},
                                   {"memory_bytes", "4096"},
                                   {"stop_timeout", "0.25"},
                                   {"backends", "cuda, opencl"},
                                   {"backends", "rocm"},
                                   {"top", "bad"},
                                   {"top", "3"},
                                   {"what_if", "a, b=c=2x"},
                                   {"summary_rows", "gpu"},
                                   {"summary_device", "cuda:1"},
                                   {"scope", "step"},
                                   {"start", "1.5 ms"},
                                   {"fail_over", "off"}});
  CHECK(values.options.buffer_bytes == std::size_t{1536} << 10);
  CHECK(values.options.memory_bytes == 4096U);
  CHECK(values.options.stop_timeout == 250ms);
  CHECK(values.options.backends == std::vector<std::string>{"cuda", "opencl", "rocm"});
  CHECK(values.report.top == 3U);
  CHECK(values.report.what_if.at(0).name == "a, b=c");
  CHECK((values.report.gpu_activities && !values.report.api_calls));
  CHECK(values.report.device->index == 1U);
  CHECK(values.export_options().scope == "step");
  CHECK(values.export_options().start_ns == 1'500'000);
  CHECK(!values.diff.fail_over);
}

TEST_CASE("a bad value is refused with the option's name") {
  for (const auto& bad : {std::pair("buffer_bytes", "-1"),
                          {"buffer_bytes", "4X"},
                          {"buffer_bytes", "inf"},
                          {"detach_after", "-1"},
                          {"keep_last", "nan"},
                          {"pass", "0"},
                          {"top", "99999999999999999999"},
                          {"start", "5"},
                          {"end", "1e99s"},
                          {"summary_device", "0"},
                          {"what_if", "=2"},
                          {"fail_on", "time"}}) {
    CHECK_THROWS_WITH(values_with({bad}),
                      has_text(gpuprof::options::find(bad.first).name(Spelling::flag) + ": "));
  }
}

TEST_CASE("a message names the option as its reader would set it") {
  const std::string fix =
      "Raise Options::buffer_bytes, Options::counters.max_launches or Options::nvtx_x. "
      "BenchmarkOptions::summary_only and Options::auto_detach stay.";
  CHECK(respell(fix, Spelling::field) == fix);
  CHECK(respell(fix, Spelling::flag) ==
        "Raise --buffer-bytes, --launch-count or Options::nvtx_x. "
        "BenchmarkOptions::summary_only and Options::auto_detach stay.");
  CHECK_THAT(respell(fix, Spelling::variable),
             has_text("GPUPROF_BUFFER_BYTES, GPUPROF_METRIC_LAUNCHES"));
}

TEST_CASE("C sets the options of recording and of reports by their keys") {
  const std::unique_ptr<gpuprof_settings, decltype(&gpuprof_settings_free)> owned(
      gpuprof_settings_new(), gpuprof_settings_free);
  gpuprof_settings* settings = owned.get();
  const auto refused = [&](const char* key, const char* value) {
    return gpuprof_settings_set(settings, key, value) == GPUPROF_FAILED ? gpuprof_last_error() : "";
  };
  CHECK_THAT(refused("bufer_bytes", "1M"), has_text("buffer_bytes"));
  CHECK_THAT(refused("output", "file"), has_text("GPUPROF_OUTPUT"));
  CHECK_THAT(refused("summary_only", "maybe"), has_text("summary_only: "));
  for (std::uint64_t index = 0; gpuprof_settings_key(index) != nullptr; ++index)
    CHECK(gpuprof_settings_set(settings, gpuprof_settings_key(index), nullptr) == GPUPROF_OK);

  for (const auto& [key, value] :
       {std::pair("backends", "none"), {"summary_only", "on"}, {"format", "json"}})
    REQUIRE(gpuprof_settings_set(settings, key, value) == GPUPROF_OK);
  REQUIRE(gpuprof_profile_start_with(settings) == GPUPROF_OK);
  gpuprof_scope_end(gpuprof_scope_begin("solve"));
  const std::unique_ptr<gpuprof_profile, decltype(&gpuprof_profile_free)> profile(
      gpuprof_profile_stop(), gpuprof_profile_free);
  const auto report = [&](const char* view) {
    char* text = gpuprof_profile_report_with(profile.get(), view, settings);
    std::string result = text != nullptr ? text : gpuprof_last_error();
    gpuprof_string_free(text);
    return result;
  };
  CHECK_THAT(report("gpu-trace"), has_text(R"("code": "summary_only")"));
  std::uint64_t views = 0;
  while (const char* view = gpuprof_view_name(views)) {
    CHECK_THAT(report(view), has_text(R"({"schema": 1)"));
    ++views;
  }
  CHECK(views == gpuprof::report::all_views().size());

  REQUIRE(gpuprof_settings_set(settings, "scope", "solve") == GPUPROF_OK);
  CHECK_THAT(report("ranks"), has_text("scope goes with the views gpu-trace"));
  REQUIRE(gpuprof_settings_set(settings, "scope", nullptr) == GPUPROF_OK);
  CHECK_THAT(report("summary"), has_text(R"(["solve"])"));
}

}  // namespace
