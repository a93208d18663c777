// Everything that gpuprof writes as JSON goes through this writer. It ignores the locale.
#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace gpuprof::inline base {

/// Writes values in the order of the calls, with ", " and ": " between them, and on one line unless
/// new_line is called. A double gets the fewest digits that read back as the same double, and is
/// null if it is not finite.
class JsonWriter {
 public:
  using Sink = std::function<void(std::string_view)>;

  /// Keeps all the text for take().
  JsonWriter() = default;
  /// Passes the text to `sink` in batches. end_document passes the last one.
  explicit JsonWriter(Sink sink) : sink_(std::move(sink)) {}

  JsonWriter& begin_object() { return begin('{', '}'); }
  JsonWriter& begin_array() { return begin('[', ']'); }
  /// Closes the innermost object or array.
  JsonWriter& end();
  /// Closes the outermost one, and ends the line.
  JsonWriter& end_document();
  std::string take() { return std::exchange(text_, {}); }

  /// Puts the next key, array element or closing bracket on a new line.
  JsonWriter& new_line(std::size_t indent);
  JsonWriter& key(std::string_view name);

  /// An empty optional is null, a map is an object, and any other container or a pair is an array.
  /// For another type, declare write_json_value(JsonWriter&, const T&) in that type's namespace.
  template <class T>
  JsonWriter& value(const T& item);

  template <class T>
  JsonWriter& member(std::string_view name, const T& item) {
    return key(name).value(item);
  }

  /// A member that `write_item(*this, *item)` writes, or null.
  template <class T, class WriteItem>
  JsonWriter& member(std::string_view name, const std::optional<T>& item, WriteItem&& write_item) {
    if (!item) return key(name).null();
    write_item(key(name), *item);
    return *this;
  }

  /// A member that is an array, with `write_item(*this, item)` writing each element. With an
  /// `indent`, each is on a line of its own.
  template <class Items, class WriteItem>
  JsonWriter& array(std::string_view name, const Items& items, std::size_t indent,
                    WriteItem&& write_item) {
    key(name).begin_array();
    for (const auto& item : items) write_item(indent != 0 ? new_line(indent) : *this, item);
    return end();
  }
  template <class Items>
  JsonWriter& array(std::string_view name, const Items& items, std::size_t indent) {
    return array(name, items, indent, [](JsonWriter& json, const auto& item) { json.value(item); });
  }

  JsonWriter& null() { return raw("null"); }
  /// Like value, but 100 becomes "100.0", for readers that take a number's type from its text.
  JsonWriter& floating_point(double number);
  /// A value that is JSON text already.
  JsonWriter& raw(std::string_view json);

 private:
  JsonWriter& begin(char opening, char closing);
  JsonWriter& string(std::string_view text);
  JsonWriter& number(double number);
  void separate();
  bool break_line();

  Sink sink_;
  std::string text_;
  std::string closing_brackets_;
  std::optional<std::size_t> next_indent_;
  bool needs_comma_ = false;
};

template <class T>
JsonWriter& JsonWriter::value(const T& item) {
  if constexpr (std::same_as<T, bool>) {
    raw(item ? "true" : "false");
  } else if constexpr (std::integral<T>) {
    std::array<char, 20> digits;
    raw({digits.data(), std::to_chars(digits.begin(), digits.end(), item).ptr});
  } else if constexpr (std::floating_point<T>) {
    number(item);
  } else if constexpr (std::convertible_to<const T&, std::string_view>) {
    string(item);
  } else if constexpr (requires { item.has_value(); }) {
    item ? value(*item) : null();
  } else if constexpr (requires { typename T::first_type; }) {
    begin_array().value(item.first).value(item.second).end();
  } else if constexpr (requires { typename T::mapped_type; }) {
    begin_object();
    for (const auto& [name, mapped] : item) member(name, mapped);
    end();
  } else if constexpr (requires { item.begin(); }) {
    begin_array();
    for (const auto& element : item) value(element);
    end();
  } else {
    write_json_value(*this, item);
  }
  return *this;
}

}  // namespace gpuprof::inline base
