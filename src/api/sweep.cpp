#include <gpuprof/benchmark.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <set>

#include "base/escape.hpp"
#include "bench/caller.hpp"

namespace gpuprof {
namespace {

std::string shown(const SweepValue& given) {
  if (const auto* text = std::get_if<std::string>(&given.value)) return *text;
  if (const auto* whole = std::get_if<std::int64_t>(&given.value)) return std::to_string(*whole);
  const double real = std::get<double>(given.value);
  std::array<char, 32> text{};
  // 0.1F must not become 0.10000000149011612.
  const auto narrow = static_cast<float>(real);
  return {text.data(), narrow == real ? std::to_chars(text.begin(), text.end(), narrow).ptr
                                      : std::to_chars(text.begin(), text.end(), real).ptr};
}

std::size_t count_points(const std::vector<SweepAxis>& axes) {
  constexpr std::size_t max_points = 100'000;
  std::size_t points = 1;
  std::set<std::string_view> names;
  for (const SweepAxis& axis : axes) {
    const std::string which = "the sweep's axis " + json_string(axis.name);
    if (axis.values.empty()) throw Error(which + " has no values");
    if (!names.insert(axis.name).second) throw Error(which + " is given twice");
    if ((points *= axis.values.size()) > max_points)
      throw Error("the sweep has more than 100,000 points");
  }
  return points;
}

}  // namespace

SweepPoint::SweepPoint(const std::string& name, Values values, BenchmarkOptions defaults)
    : options(std::move(defaults)), values_(std::move(values)) {
  result_.name = name;
  result_.message = "The sweep's body called neither measure nor skip.";
  for (const auto& [parameter, value] : values_) {
    const std::string& text = result_.parameters.emplace_back(parameter, shown(value)).second;
    result_.name.append("/").append(parameter).append(":").append(text);
  }
}

const SweepValue& SweepPoint::find(const std::string& parameter) const {
  const auto found = std::ranges::find(values_, parameter, &Values::value_type::first);
  if (found == values_.end()) throw Error("the sweep has no axis named " + json_string(parameter));
  return found->second;
}

std::int64_t SweepPoint::integer(const std::string& parameter) const {
  if (const auto* whole = std::get_if<std::int64_t>(&find(parameter).value)) return *whole;
  throw Error("the sweep's " + json_string(parameter) + " is not a whole number");
}

double SweepPoint::number(const std::string& parameter) const {
  const auto& value = find(parameter).value;
  if (const auto* real = std::get_if<double>(&value)) return *real;
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return static_cast<double>(*whole);
  throw Error("the sweep's " + json_string(parameter) + " is not a number");
}

std::string SweepPoint::text(const std::string& parameter) const {
  return shown(find(parameter));
}

const BenchmarkResult& SweepPoint::keep(BenchmarkResult result) {
  if (std::exchange(kept_, true))
    throw Error("a point takes one call of measure or skip: add an axis for more");
  result.parameters = std::move(result_.parameters);
  return result_ = std::move(result);
}

void SweepPoint::skip(std::string reason) {
  keep({.name = result_.name,
        .status = BenchmarkResult::Status::skipped,
        .message = std::move(reason)});
}

BenchmarkResults sweep(const std::string& name, const std::vector<SweepAxis>& axes,
                       const std::function<void(SweepPoint&)>& body,
                       const BenchmarkOptions& options) {
  BenchmarkResults results;
  const std::size_t points = count_points(axes);
  for (std::size_t index = 0; index < points; ++index) {
    SweepPoint::Values values;
    std::size_t stride = points;
    for (const SweepAxis& axis : axes) {
      stride /= axis.values.size();
      values.emplace_back(axis.name, axis.values[index / stride % axis.values.size()]);
    }
    SweepPoint point(name, std::move(values), options);
    const auto failure = bench::failure_of("The sweep's body", [&] { body(point); });
    results += !failure ? point.result()
                        : BenchmarkResult{.name = point.result().name,
                                          .parameters = point.result().parameters,
                                          .status = failure->status,
                                          .message = failure->message,
                                          .exception = failure->exception};
  }
  return results;
}

}  // namespace gpuprof
