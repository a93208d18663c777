// Chosen objects of a JSON file of any size, one at a time.
#pragma once

#include <gpuprof/kinds.hpp>

#include <cstring>
#include <span>
#include <vector>

#include "import/parsing/input.hpp"

namespace gpuprof::importing {

/// Longer paths, and arrays inside arrays, are cut. No reader wants one nearly as long.
inline constexpr std::size_t max_json_path_bytes = 512;

/// Parses a count written as 12 or 12.0.
std::optional<std::uint64_t> count_in(std::string_view digits);

/// An object, flattened. Keys are paths such as "args/grid/*", and numbers keep their digits.
/// An array inside an array is one value, such as "4096, 768". Nulls and booleans are left out.
class JsonRecord {
 public:
  using Fail = std::function<void(const std::string&)>;
  explicit JsonRecord(Fail on_failure) : fail_(std::move(on_failure)) {}
  JsonRecord(const JsonRecord&) = delete;
  JsonRecord& operator=(const JsonRecord&) = delete;

  void clear() {
    fields_.clear();
    selected_ = {};
  }
  void add(std::string_view key, std::string_view value);

  /// Inlined, so that a literal key is compared without a call.
  [[gnu::always_inline]] std::optional<std::string_view> find(std::string_view key) const {
    for (const Field& field : selected_) {
      if (field.key_size == key.size() &&
          std::memcmp(bytes_.data() + field.start, key.data(), key.size()) == 0)
        return value_of(field);
    }
    return std::nullopt;
  }
  [[gnu::always_inline]] std::string_view text(std::string_view key) const {
    return find(key).value_or("");
  }
  std::vector<std::string_view> all(std::string_view key) const;

  [[gnu::always_inline]] std::optional<std::uint64_t> count(std::string_view key) const {
    return count_in(text(key));
  }
  /// Empty unless it has three counts, none of them 0.
  std::optional<Dim3> dimensions(std::string_view key) const;
  /// The number times ten to the `power`. Fails if it is missing.
  std::int64_t time(std::string_view key, int power) const;

  /// Several objects can be added one after another, and then read one at a time by their fields'
  /// positions. They then pass between threads as one stretch of memory.
  std::size_t field_count() const { return fields_.size(); }
  void select(std::size_t first, std::size_t end) {
    selected_ = std::span(fields_).subspan(first, end - first);
  }

  template <class Visit>
  void for_each(Visit&& visit) const {
    for (const Field& field : selected_) visit(key_of(field), value_of(field));
  }

 private:
  struct Field {
    std::uint32_t start;
    std::uint32_t key_size;
    std::uint32_t value_size;

    std::uint32_t end() const { return start + key_size + value_size; }
  };
  std::string_view key_of(const Field& field) const {
    return {bytes_.data() + field.start, field.key_size};
  }
  std::string_view value_of(const Field& field) const {
    return {bytes_.data() + field.start + field.key_size, field.value_size};
  }

  Fail fail_;
  std::string bytes_;  // it only grows, and the fields say how much is in use
  std::vector<Field> fields_;
  std::span<const Field> selected_;
};

class JsonVisitor {
 public:
  virtual ~JsonVisitor() = default;
  /// Asked at the start of each object outside a record, with a path such as "traceEvents/*".
  virtual bool wants(std::string_view path) = 0;
  /// Receives the object for which wants() last returned true.
  virtual void take(const JsonRecord& record) = 0;
  /// Receives a number or string outside any record.
  virtual void see(std::string_view /*path*/, std::string_view /*value*/) {}
};

/// Throws Error with the line and the cause.
void read_json(Input& input, JsonVisitor& visitor);

}  // namespace gpuprof::importing
