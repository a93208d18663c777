#include "report/render/table.hpp"

#include "support/catch.hpp"

using gpuprof::report::Quantity;
using gpuprof::report::with_own_unit;

TEST_CASE("times read as nvprof prints them") {
  const std::vector<std::pair<double, std::string>> cases{{0, "0ns"},
                                                          {999, "999ns"},
                                                          {1000, "1.0000us"},
                                                          {123'456, "123.46us"},
                                                          {999'996, "1000.0us"},
                                                          {1'234'567, "1.2346ms"},
                                                          {9'999'960, "10.000ms"},
                                                          {999'999'999, "1000.0ms"},
                                                          {1'234'567'890, "1.23457s"},
                                                          {15'199'200'000, "15.1992s"},
                                                          {1'234'567'890'123, "1.2e+03s"}};
  for (const auto& [ns, text] : cases) CHECK(with_own_unit(ns, Quantity::time) == text);
}

TEST_CASE("sizes and rates are powers of 1024, as nvprof's are") {
  CHECK(with_own_unit(80, Quantity::bytes) == "80B");
  CHECK(with_own_unit(1023, Quantity::bytes) == "0.9990KB");
  CHECK(with_own_unit(1024, Quantity::bytes) == "1.0000KB");
  CHECK(with_own_unit(40'000, Quantity::bytes) == "39.063KB");
  CHECK(with_own_unit(80e6, Quantity::throughput) == "76.294MB/s");
}
