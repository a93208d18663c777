// The types that the table of options is written in.
#pragma once

#include <gpuprof/error.hpp>

#include <cmath>

#include "base/pattern.hpp"
#include "options/parsing.hpp"
#include "options/table.hpp"

namespace gpuprof::options::types {

template <class Field>
struct Type {
  const char* value_name;  // as --help shows it; null for a flag that takes no value
  void (*read)(Field&, std::string_view);
  std::string (*show)(const Field&) = nullptr;  // for the default in --help
  Repeat repeat = Repeat::replaces;
};

template <auto parse, class Field>
void assign(Field& field, std::string_view text) {
  field = parse(text);
}

template <auto parse, class Item>
void append(std::vector<Item>& items, std::string_view text) {
  items.push_back(parse(text));
}

inline std::string copy_of(std::string_view text) {
  return std::string(text);
}

inline std::string whole_number(double value, const char* unit = "") {
  return value != 0 ? std::to_string(std::llround(value)) + unit : "";
}

/// A flag alone turns it on. A variable or a key is "on" or "off".
inline constexpr Type<bool> presence{nullptr, assign<parse_switch>};

inline constexpr Type<bool> on_off{"on|off", assign<parse_switch>,
                                   [](const bool& on) { return std::string(on ? "on" : "off"); }};

template <std::uint64_t least = 0, std::uint64_t most = UINT64_MAX>
std::uint64_t parse_within(std::string_view text) {
  const std::uint64_t count = parse_count(text);
  if (count >= least && count <= most) return count;
  throw Error(std::string(text) + " is not from " + std::to_string(least) + " to " +
              std::to_string(most));
}

template <std::uint64_t least = 0, std::uint64_t most = UINT64_MAX>
inline constexpr Type<std::uint64_t> count{
    "N", assign<parse_within<least, most>>,
    [](const std::uint64_t& value) { return whole_number(static_cast<double>(value)); }};

template <std::uint64_t least, std::uint64_t most>
inline constexpr Type<std::chrono::microseconds> microseconds{
    "MICROSECONDS",
    [](auto& field, std::string_view text) {
      field = std::chrono::microseconds(parse_within<least, most>(text));
    },
    [](const auto& value) { return std::to_string(value.count()); }};

inline constexpr Type<std::chrono::milliseconds> seconds{
    "SECONDS",
    [](auto& field, std::string_view text) {
      field = std::chrono::milliseconds(std::llround(std::ceil(parse_seconds(text) * 1000)));
    },
    [](const auto& value) { return whole_number(static_cast<double>(value.count()) / 1000); }};

inline constexpr Type<std::size_t> bytes{
    "BYTES", assign<parse_bytes>,
    [](const std::size_t& value) { return std::to_string(value >> 20) + "M"; }};

inline constexpr Type<double> duration{"TIME", assign<parse_time>,
                                       [](const double& ns) { return whole_number(ns, "ns"); }};

/// A time from the start of the profile.
inline constexpr Type<std::optional<std::int64_t>> moment{
    "TIME", [](auto& field, std::string_view text) {
      field = text.empty() ? std::nullopt : std::optional(std::llround(parse_time(text)));
    }};

constexpr Type<std::string> text(const char* value_name) {
  return {value_name, assign<copy_of>};
}

inline constexpr Type<std::vector<std::string>> names{"NAME,...",
                                                      [](auto& field, std::string_view list) {
                                                        for (std::string& name : listed_in(list))
                                                          field.push_back(std::move(name));
                                                      },
                                                      nullptr, Repeat::adds_list};

/// Each use of the flag adds one item.
template <auto parse, class Item = decltype(parse({}))>
constexpr Type<std::vector<Item>> items(const char* value_name) {
  return {value_name, append<parse>, nullptr, Repeat::adds_item};
}

}  // namespace gpuprof::options::types
