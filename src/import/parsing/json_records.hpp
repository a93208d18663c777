// Chosen objects of a JSON file of any size, one at a time.
#pragma once

#include <gpuprof/kinds.hpp>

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

  void clear();
  void add(std::string_view key, std::string_view value);

  std::optional<std::string_view> find(std::string_view key) const;
  std::string_view text(std::string_view key) const { return find(key).value_or(""); }
  std::vector<std::string_view> all(std::string_view key) const;

  std::optional<std::uint64_t> count(std::string_view key) const;
  /// Empty unless it has three counts, none of them 0.
  std::optional<Dim3> dimensions(std::string_view key) const;
  /// The number times ten to the `power`. Fails if it is missing.
  std::int64_t time(std::string_view key, int power) const;

  template <class Visit>
  void for_each(Visit&& visit) const {
    for (const Field& field : fields_) visit(key_of(field), value_of(field));
  }

 private:
  struct Field {
    std::size_t start;
    std::size_t key_size;
    std::size_t value_size;
  };
  std::string_view key_of(const Field& field) const {
    return std::string_view(bytes_).substr(field.start, field.key_size);
  }
  std::string_view value_of(const Field& field) const {
    return std::string_view(bytes_).substr(field.start + field.key_size, field.value_size);
  }

  Fail fail_;
  std::string bytes_;
  std::vector<Field> fields_;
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
