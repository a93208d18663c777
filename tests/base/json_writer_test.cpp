#include "base/json_writer.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <random>

#include "report/render/json.hpp"
#include "support/catch.hpp"
#include "support/readers.hpp"

using namespace gpuprof;

namespace {

template <class T>
std::string as_json(const T& value) {
  return JsonWriter().value(value).take();
}

}  // namespace

TEST_CASE("JSON numbers have the fewest digits that read back") {
  CHECK(as_json(0.1) == "0.1");
  CHECK(as_json(1.0 / 3) == "0.3333333333333333");
  CHECK(as_json(1e6) == "1000000");
  CHECK(as_json(-1.2345678901234567e-6) == "-0.0000012345678901234567");
  CHECK(as_json(4e-7) == "4e-07");
  CHECK(as_json(1e30) == "1e+30");
  CHECK(as_json(std::numeric_limits<double>::infinity()) == "null");
  CHECK(as_json(std::nan("")) == "null");
  CHECK(as_json(std::numeric_limits<std::uint64_t>::max()) == "18446744073709551615");
  CHECK(as_json(std::numeric_limits<std::int64_t>::min()) == "-9223372036854775808");

  std::mt19937_64 random(1);
  for (int trial = 0; trial < 10'000; ++trial) {
    const auto number = std::bit_cast<double>(random());
    if (std::isfinite(number)) REQUIRE(test::Json::parse(as_json(number)).get<double>() == number);
  }
}

TEST_CASE("a report's fractional cell keeps small values, and never reads as an integer") {
  CHECK(as_json(report::Cell(4e-7)) == "4e-07");
  CHECK(as_json(report::Cell(100.0)) == "100.0");
  CHECK(as_json(report::Cell(0.0)) == "0.0");
  CHECK(as_json(report::Cell(1e30)) == "1e+30");
  CHECK(as_json(report::Cell(std::nan(""))) == "null");
  CHECK(as_json(report::Cell(std::uint64_t{100})) == "100");
}

TEST_CASE("the JSON writer separates, nests and breaks lines") {
  JsonWriter json;
  json.begin_object().member("a\"", "\xff\n").member("none", std::optional<int>());
  json.member("pair", std::pair(1, true)).member("map", std::map<std::string, double>{{"x", 0.5}});
  json.new_line(1).array("rows", std::vector{1, 2}, 2).array("empty", std::vector<int>(), 2);
  CHECK(json.end_document().take() ==
        R"({"a\"": "\ufffd\n", "none": null, "pair": [1, true], "map": {"x": 0.5},)"
        "\n \"rows\": [\n  1,\n  2], \"empty\": []}\n");
}

TEST_CASE("the JSON writer passes a long document to its sink as it goes") {
  std::string text;
  JsonWriter json([&](std::string_view batch) { text += batch; });
  json.begin_array();
  for (int row = 0; row < 20'000; ++row) json.begin_object().member("row", row).end();
  CHECK(!text.empty());
  json.end_document();
  CHECK(test::Json::parse(text).size() == 20'000);
}
