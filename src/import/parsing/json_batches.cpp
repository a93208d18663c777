#include "import/parsing/json_batches.hpp"

#ifdef GPUPROF_WITH_SIMDJSON
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <future>

#include "base/pattern.hpp"
#endif

namespace gpuprof::importing {

#ifdef GPUPROF_WITH_SIMDJSON
namespace {

namespace ondemand = simdjson::ondemand;

constexpr std::size_t smallest_batch_bytes = std::size_t{1} << 12;
constexpr std::size_t largest_batch_bytes = std::size_t{1} << 19;
constexpr std::string_view json_spaces = " \t\r\n";

/// The length of `text` up to the last closing brace that a comma, a brace and a key follow, or 0.
/// If that brace is not an event's, the batch is not valid JSON, and the general parser takes over.
std::size_t length_of_whole_objects(std::string_view text) {
  for (std::size_t end = text.size(); end != 0;) {
    end = text.rfind('}', end - 1);
    if (end == std::string_view::npos) break;
    std::size_t at = end;
    if (std::ranges::all_of(std::string_view(",{\""), [&](char next) {
          at = text.find_first_not_of(json_spaces, at + 1);
          return at != std::string_view::npos && text[at] == next;
        }))
      return end + 1;
  }
  return 0;
}

/// Whether the general parser would accept this number and keep its digits as they are.
bool is_plain_number(std::string_view token) {
  constexpr std::size_t longest = 40;
  if (token.size() > longest || token == "-0") return false;
  const auto skip_digits = [&] {
    std::size_t count = 0;
    while (count < token.size() && token[count] >= '0' && token[count] <= '9') ++count;
    token.remove_prefix(count);
    return count;
  };
  const auto skip = [&](char first, char second) {
    const bool found = !token.empty() && (token[0] == first || token[0] == second);
    token.remove_prefix(found ? 1 : 0);
    return found;
  };
  skip('-', '-');
  const bool starts_with_zero = token.starts_with('0');
  const std::size_t whole_digits = skip_digits();
  if (whole_digits == 0 || (starts_with_zero && whole_digits > 1)) return false;
  if (skip('.', '.') && skip_digits() == 0) return false;
  if (!skip('e', 'E')) return token.empty();
  skip('+', '-');
  const std::size_t exponent_digits = skip_digits();
  return token.empty() && exponent_digits >= 1 && exponent_digits <= 2;
}

/// Makes the same record of an object as the general parser. Each call returns false for what it
/// leaves to that parser.
class ObjectFlattener {
 public:
  bool flatten(ondemand::value value, JsonRecord& record) {
    record_ = &record;
    return read_object(value, 0, Place::in_object);
  }

 private:
  enum class Place { in_object, in_array, in_inner_array };
  // This also limits the depth, since each level adds to the path.
  static constexpr std::size_t longest_path = 96;

  /// `prefix_size` counts the bytes of path_ that precede each key.
  bool read_object(ondemand::value value, std::size_t prefix_size, Place place) {
    ondemand::object object;
    if (place == Place::in_inner_array || value.get_object().get(object) != simdjson::SUCCESS)
      return false;
    for (auto member : object) {
      ondemand::field field;
      if (std::move(member).get(field) != simdjson::SUCCESS) return false;
      std::size_t path_size = prefix_size;
      for (const char* key = field.key().raw(); *key != '"'; ++key) {
        if (*key == '\\' || path_size >= longest_path) return false;
        path_[path_size++] = *key;
      }
      if (!read_value(field.value(), path_size, Place::in_object)) return false;
    }
    return true;
  }

  bool read_array(ondemand::value value, std::size_t path_size, Place place) {
    ondemand::array array;
    if (value.get_array().get(array) != simdjson::SUCCESS) return false;
    if (place == Place::in_array) inner_array_.clear();
    for (auto element : array) {
      ondemand::value item;
      path_[path_size] = '/';
      path_[path_size + 1] = '*';
      if (element.get(item) != simdjson::SUCCESS ||
          !read_value(item, path_size + 2,
                      place == Place::in_object ? Place::in_array : Place::in_inner_array))
        return false;
    }
    return place != Place::in_array || add(path_size, inner_array_, place);
  }

  bool read_value(ondemand::value value, std::size_t path_size, Place place) {
    if (path_size > longest_path) return false;
    std::string_view token = value.raw_json_token();
    while (!token.empty() && (token.back() == ' ' || token.back() == '\n' || token.back() == '\r' ||
                              token.back() == '\t'))
      token.remove_suffix(1);
    if (token == "{") {
      path_[path_size] = '/';
      return read_object(value, path_size + 1, place);
    }
    if (token == "[") return read_array(value, path_size, place);
    if (token.starts_with('"')) {
      std::string_view text = token.substr(1, token.size() - 2);
      const simdjson::error_code error = text.find('\\') == std::string_view::npos
                                             ? value.get_raw_json_string().error()
                                             : value.get_string().get(text);
      return error == simdjson::SUCCESS && add(path_size, text, place);
    }
    if (is_plain_number(token)) return add(path_size, token, place);
    return is_one_of(token, {"true", "false", "null", "inf", "-inf", "nan", "-nan", "NaN"});
  }

  bool add(std::size_t path_size, std::string_view text, Place place) {
    if (place != Place::in_inner_array) {
      record_->add({path_.data(), path_size}, text);
    } else if (inner_array_.size() < max_json_path_bytes) {
      inner_array_.append(inner_array_.empty() ? "" : ", ").append(text);
    }
    return true;
  }

  JsonRecord* record_ = nullptr;
  std::array<char, longest_path + 2> path_{};
  std::string inner_array_;
};

// Two threads each work on one batch, so the batches must not share a cache line.
struct alignas(64) Batch {
  struct End {
    std::size_t offset = 0;  // in the text
    std::size_t field = 0;   // in the records
  };

  explicit Batch(JsonText& file)
      : records([this, &file](const std::string& cause) {
          file.fail_at(start.after({text.data(), taken.offset}), cause);
        }) {}

  void pass_to(const std::function<void(const JsonRecord&)>& take) {
    taken = {};
    for (const End& end : ends) {
      records.select(std::exchange(taken, end).field, end.field);
      take(records);
    }
  }

  std::string text;  // a piece of the file, with its first comma made a bracket
  JsonRecord records;
  std::vector<End> ends;  // of each object that was read
  bool is_whole = false;  // false if it stopped at something for the general parser
  JsonText::Position start;
  End taken;
};

}  // namespace

class JsonBatchReader::Implementation {
 public:
  explicit Implementation(JsonText& text) : text_(text), batches_{Batch(text), Batch(text)} {}

  void read_following(const std::function<void(const JsonRecord&)>& take) {
    if (!text_.is_between_pieces()) return;
    Batch* current = &batches_.front();
    Batch* next = &batches_.back();
    for (parse(*current); !current->ends.empty(); std::swap(current, next)) {
      // A second thread parses ahead. It is worth starting only for a large batch.
      std::future<void> parsed;
      if (current->is_whole) {
        parsed = std::async(batch_bytes_ == largest_batch_bytes
                                ? std::launch::async | std::launch::deferred
                                : std::launch::deferred,
                            [this, next] { parse(*next); });
      }
      current->pass_to(take);
      if (!parsed.valid()) return;
      parsed.get();
    }
  }

 private:
  void parse(Batch& batch) {
    batch.ends.clear();
    batch.records.clear();
    batch.start = text_.position();
    const std::string_view bytes = text_.peek_unrepaired(batch_bytes_).substr(0, batch_bytes_);
    const std::size_t comma = bytes.find_first_not_of(json_spaces);
    if (comma == std::string_view::npos || bytes[comma] != ',') return;
    const std::size_t size = length_of_whole_objects(bytes);
    batch.text.reserve(size + 1 + simdjson::SIMDJSON_PADDING);
    batch.text.assign(bytes.substr(0, size)).append("]").append(simdjson::SIMDJSON_PADDING, ' ');
    if (size != 0) {
      batch.text[comma] = '[';
      read_records(batch, size + 1);
    }
    const std::size_t read = batch.ends.empty() ? 0 : batch.ends.back().offset;
    text_.skip_unrepaired(read);
    batch.is_whole = read == size;
    // Each batch is scanned whole before its first record, so a file that needs many repairs
    // would take quadratic time in large batches.
    batch_bytes_ = std::clamp(batch.is_whole ? 2 * batch_bytes_ : batch_bytes_ / 4,
                              smallest_batch_bytes, largest_batch_bytes);
  }

  void read_records(Batch& batch, std::size_t size) {
    ondemand::document document;
    ondemand::array array;
    if (parser_.iterate(batch.text.data(), size, batch.text.size()).get(document) !=
            simdjson::SUCCESS ||
        document.get_array().get(array) != simdjson::SUCCESS)
      return;
    for (auto element : array) {
      ondemand::value value;
      const char* following = nullptr;
      if (element.get(value) != simdjson::SUCCESS || !flattener_.flatten(value, batch.records) ||
          document.current_location().get(following) != simdjson::SUCCESS)
        return;
      batch.ends.push_back({std::string_view(batch.text.data(), following).rfind('}') + 1,
                            batch.records.field_count()});
    }
  }

  JsonText& text_;
  std::size_t batch_bytes_ = smallest_batch_bytes;
  std::array<Batch, 2> batches_;
  ondemand::parser parser_;
  ObjectFlattener flattener_;
};
#else
class JsonBatchReader::Implementation {
 public:
  explicit Implementation(JsonText&) {}
  static void read_following(const std::function<void(const JsonRecord&)>&) {}
};
#endif

JsonBatchReader::JsonBatchReader(JsonText& text)
    : implementation_(std::make_unique<Implementation>(text)) {}

JsonBatchReader::~JsonBatchReader() = default;

void JsonBatchReader::read_following(const std::function<void(const JsonRecord&)>& take) {
  implementation_->read_following(take);
}

}  // namespace gpuprof::importing
