#include "import/parsing/json_records.hpp"

#include <array>

#include "base/decimal.hpp"
#include "import/parsing/json_batches.hpp"
#include "import/parsing/json_text.hpp"

#ifdef GPUPROF_WITH_JSON
#include <charconv>
#include <nlohmann/json.hpp>
#endif

namespace gpuprof::importing {

std::optional<std::uint64_t> count_in(std::string_view digits) {
  if (digits.ends_with(".0")) digits.remove_suffix(2);
  return parse_unsigned(digits);
}

void JsonRecord::add(std::string_view key, std::string_view value) {
  constexpr std::size_t max_bytes = std::size_t{32} << 20;
  const std::uint32_t start = fields_.empty() ? 0 : fields_.back().end();
  const std::size_t end = start + key.size() + value.size();
  if (end + sizeof(Field) * fields_.size() > max_bytes)
    fail_("one event is larger than 32 MiB, which is the limit");
  fields_.push_back(
      {start, static_cast<std::uint32_t>(key.size()), static_cast<std::uint32_t>(value.size())});
  selected_ = fields_;
  if (end > bytes_.size()) bytes_.resize(end);
  key.copy(bytes_.data() + start, key.size());
  value.copy(bytes_.data() + start + key.size(), value.size());
}

std::vector<std::string_view> JsonRecord::all(std::string_view key) const {
  std::vector<std::string_view> values;
  for (const Field& field : selected_) {
    if (key_of(field) == key) values.push_back(value_of(field));
  }
  return values;
}

std::optional<Dim3> JsonRecord::dimensions(std::string_view key) const {
  std::array<std::uint64_t, 3> counts{};
  std::size_t found = 0;
  for (const Field& field : selected_) {
    if (key_of(field) != key) continue;
    if (found == counts.size()) return std::nullopt;
    counts[found++] = count_in(value_of(field)).value_or(0);
  }
  const Dim3 size{counts[0], counts[1], counts[2]};
  return size.x != 0 && size.y != 0 && size.z != 0 ? std::optional(size) : std::nullopt;
}

std::int64_t JsonRecord::time(std::string_view key, int power) const {
  const std::optional<std::string_view> found = find(key);
  const std::optional<std::int64_t> value = parse_scaled(found.value_or(""), power);
  if (!value)
    fail_(found ? "an event's " + std::string(key) + " is " + excerpt(*found) +
                      ", which is not a time"
                : "an event has no " + std::string(key));
  return value.value_or(0);
}

#ifdef GPUPROF_WITH_JSON
namespace {

constexpr std::size_t max_depth = 128;

struct Reading {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = char;

  JsonText* text = nullptr;  // null for the end

  char operator*() const { return text->current(); }
  Reading& operator++() {
    text->advance();
    return *this;
  }
  /// Only ever compared with the end.
  bool operator==(const Reading&) const { return text->at_end(); }
};

/// nlohmann/json's SAX interface.
class Flattener {
 public:
  Flattener(JsonText& text, JsonVisitor& visitor)
      : text_(text),
        visitor_(visitor),
        batches_(text),
        record_([&text](const std::string& cause) { text.fail(cause); }) {}

  static bool null() { return true; }
  static bool boolean(bool) { return true; }
  static bool binary(const nlohmann::json::binary_t&) { return true; }
  bool number_integer(std::int64_t value) { return number(value); }
  bool number_unsigned(std::uint64_t value) { return number(value); }
  bool number_float(double, const std::string& digits) { return scalar(digits); }
  bool string(const std::string& value) { return scalar(value); }

  bool key(const std::string& name) {
    text_.note_token();
    path_.resize(levels_.back().path_size);
    path_.append(name, 0, max_json_path_bytes - std::min(path_.size(), max_json_path_bytes));
    return true;
  }

  bool start_object(std::size_t) {
    const bool wanted = record_depth_ == 0 && visitor_.wants(path_);
    enter(false);
    if (!wanted) return true;
    record_depth_ = levels_.size();
    record_.clear();
    return true;
  }

  bool end_object() {
    if (levels_.size() != record_depth_) return leave();
    visitor_.take(record_);
    record_depth_ = 0;
    leave();
    if (!levels_.empty() && levels_.back().is_array) {
      batches_.read_following([this](const JsonRecord& record) {
        if (visitor_.wants(path_)) visitor_.take(record);
      });
    }
    return true;
  }

  bool start_array(std::size_t) {
    enter(true);
    path_ += '*';
    return true;
  }

  bool end_array() {
    const bool ends_inner_array = levels_.back().skipped && !levels_[levels_.size() - 2].skipped;
    leave();
    if (ends_inner_array) scalar(std::exchange(inner_array_, {}));
    return true;
  }

  bool parse_error(std::size_t, const std::string&, const nlohmann::json::exception& error) {
    if (text_.at_end() && !levels_.empty())
      text_.fail("the file is cut short inside its JSON. Copy or export it again");
    // Drop nlohmann's own position from the message, and the token, which may be huge.
    std::string_view cause = error.what();
    if (const std::size_t dash = cause.find(" - "); dash != std::string_view::npos)
      cause.remove_prefix(dash + 3);
    text_.fail("this is not valid JSON: " +
               std::string(cause.substr(0, std::min<std::size_t>(cause.find("; last read"), 200))));
  }

 private:
  struct Level {
    std::size_t outer_size;  // of the path before it was entered
    std::size_t path_size;
    bool is_array;
    bool skipped;
  };

  void enter(bool is_array) {
    if (levels_.size() == max_depth)
      text_.fail("the JSON nests deeper than 128 levels, which is the limit");
    const bool skipped =
        !levels_.empty() &&
        (levels_.back().skipped || (is_array && levels_.back().is_array && record_depth_ != 0));
    const std::size_t outer_size = path_.size();
    if (!levels_.empty()) path_ += '/';
    levels_.push_back({outer_size, path_.size(), is_array, skipped});
  }

  bool leave() {
    path_.resize(levels_.back().outer_size);
    levels_.pop_back();
    return true;
  }

  template <class Integer>
  bool number(Integer value) {
    std::array<char, 24> digits{};
    return scalar(
        {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr});
  }

  bool scalar(std::string_view value) {
    text_.note_token();
    if (record_depth_ == 0) visitor_.see(path_, value);
    if (record_depth_ != 0 && !levels_.back().skipped)
      record_.add(std::string_view(path_).substr(levels_[record_depth_ - 1].path_size), value);
    if (record_depth_ != 0 && levels_.back().skipped && inner_array_.size() < max_json_path_bytes)
      inner_array_.append(inner_array_.empty() ? "" : ", ").append(value);
    return true;
  }

  JsonText& text_;
  JsonVisitor& visitor_;
  JsonBatchReader batches_;
  JsonRecord record_;
  std::size_t record_depth_ = 0;  // 0 outside a record
  std::vector<Level> levels_;
  std::string path_;
  std::string inner_array_;
};

}  // namespace

void read_json(Input& input, JsonVisitor& visitor) {
  JsonText text(input);
  Flattener flattener(text, visitor);
  nlohmann::json::sax_parse(Reading{&text}, Reading{}, &flattener);
}
#else
void read_json(Input& input, JsonVisitor&) {
  input.refuse(
      "is JSON, and this gpuprof was built without nlohmann/json: install nlohmann-json3-dev and "
      "build it again");
}
#endif

}  // namespace gpuprof::importing
