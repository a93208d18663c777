// Records to bytes and back: a kind byte, a varint length, then the fields.
#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/capture/record_table.hpp"

namespace gpuprof::core {

static_assert(std::endian::native == std::endian::little, "fixed-width fields are copied as is");

class FieldWriter {
 public:
  explicit FieldWriter(char* out) : out_(out) {}
  char* position() const { return out_; }

  template <class T>
  void put(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      put(raw(value));
    } else if constexpr (std::is_signed_v<T>) {
      varint((static_cast<std::uint64_t>(value) << 1) ^ (value < 0 ? ~std::uint64_t{0} : 0));
    } else {
      varint(value);
    }
  }
  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  void put(const Dim3& size) {
    varint(size.x);
    varint(size.y);
    varint(size.z);
  }
  void put(double value) { varint(std::bit_cast<std::uint64_t>(value)); }
  void put(const std::vector<Ceiling>& ceilings) {
    varint(ceilings.size());
    for (const Ceiling& one : ceilings) {
      put(one.resource);
      for (const auto& rate : {one.supplied, one.measured, one.theoretical}) put(rate);
    }
  }
  void put(FixedStamp stamp) { bytes(&stamp, sizeof stamp); }
  void put(FixedStringId id) { bytes(&id, sizeof id); }
  void put(std::string_view text) {
    varint(text.size());
    if (!text.empty()) bytes(text.data(), text.size());
  }

 private:
  void varint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) *out_++ = static_cast<char>(value | 0x80);
    *out_++ = static_cast<char>(value);
  }
  void bytes(const void* data, std::size_t size) {
    std::memcpy(out_, data, size);
    out_ += size;
  }

  char* out_;
};

/// Reads zeros past the end of its input, so it accepts any bytes.
class FieldReader {
 public:
  explicit FieldReader(std::string_view in) : next_(in.data()), end_(in.data() + in.size()) {}
  std::string_view rest() const { return {next_, static_cast<std::size_t>(end_ - next_)}; }

  template <class T>
  [[gnu::always_inline]] void get(T& value) {
    if constexpr (std::is_enum_v<T>) {
      std::underlying_type_t<T> number{};
      get(number);
      value = static_cast<T>(number);
    } else if constexpr (std::is_signed_v<T>) {
      const std::uint64_t bits = varint();
      value = static_cast<T>((bits >> 1) ^ (0 - (bits & 1)));
    } else {
      value = static_cast<T>(varint());
    }
  }
  template <class T>
  [[gnu::always_inline]] void get(std::optional<T>& value) {
    if (varint() != 0) get(value.emplace());
  }
  void get(Dim3& size) { size = {varint(), varint(), varint()}; }
  void get(double& value) { value = std::bit_cast<double>(varint()); }
  void get(std::vector<Ceiling>& ceilings) {
    for (std::uint64_t count = varint(); count != 0 && next_ != end_; --count) {
      Ceiling& one = ceilings.emplace_back();
      get(one.resource);
      for (auto* rate : {&one.supplied, &one.measured, &one.theoretical}) get(*rate);
    }
  }
  void get(FixedStamp& stamp) { fixed(stamp.value); }
  void get(FixedStringId& id) { fixed(id.value); }
  void get(std::string_view& text) { text = take(varint()); }

 private:
  [[gnu::always_inline]] std::uint64_t varint() {
    if (next_ == end_) return 0;
    std::uint64_t byte = static_cast<std::uint8_t>(*next_++);
    std::uint64_t value = byte & 0x7fU;
    for (int shift = 7; byte >= 0x80 && shift < 64 && next_ != end_; shift += 7) {
      byte = static_cast<std::uint8_t>(*next_++);
      value |= (byte & 0x7fU) << shift;
    }
    return value;
  }
  std::string_view take(std::uint64_t size) {
    const std::string_view part = rest().substr(0, size);
    next_ += part.size();
    return part;
  }
  template <class T>
  void fixed(T& value) {
    value = T{};
    if (rest().size() >= sizeof value) {  // apart, so that the copy is one load
      std::memcpy(&value, std::exchange(next_, next_ + sizeof value), sizeof value);
    } else if (const std::string_view part = take(sizeof value); !part.empty()) {
      std::memcpy(&value, part.data(), part.size());
    }
  }

  const char* next_;
  const char* end_;
};

template <class T>
inline constexpr bool is_fixed_field =
    std::is_same_v<T, FixedStamp> || std::is_same_v<T, FixedStringId>;

template <class T>
constexpr std::size_t field_bound(const T& value) {
  if constexpr (is_fixed_field<T>) {
    return sizeof(T);
  } else if constexpr (std::is_same_v<T, std::string_view>) {
    return 10 + value.size();
  } else if constexpr (std::is_same_v<T, std::optional<Dim3>>) {
    return 31;
  } else if constexpr (std::is_same_v<T, std::vector<Ceiling>>) {
    return 10 + 35 * value.size();
  } else {
    return 11;
  }
}

/// No encoding of the record is longer.
template <class Record>
std::size_t size_bound(const Record& record) {
  return std::apply(
      [](const auto&... field) {
        const auto body = (std::size_t{0} + ... + field_bound(field));
        return body + (body < 0x80 ? 2 : 11);
      },
      record.fields());
}

/// Writes the record at `out`, which has room for size_bound(record), and returns its end.
template <class Record>
[[gnu::always_inline]] inline char* encode(const Record& record, char* out) {
  out[0] = static_cast<char>(Record::record_kind);
  char* const body = out + 2;
  char* end = body;
  FieldWriter writer(body);
  const auto put = [&]<class T>(const T& field) {
    const char* const first = writer.position();
    writer.put(field);
    if (is_fixed_field<T> || *first != 0) end = writer.position();
  };
  std::apply([&](const auto&... field) { (put(field), ...); }, record.fields());
  static_cast<void>(put);

  const auto size = static_cast<std::size_t>(end - body);
  const std::size_t extra = size < 0x80 ? 0 : (std::bit_width(size) - 1) / 7;
  if (extra != 0) std::memmove(body + extra, body, size);
  FieldWriter(out + 1).put(size);
  return end + extra;
}

template <class Record>
void encode_onto(std::string& bytes, const Record& record) {
  const std::size_t start = bytes.size();
  bytes.resize(start + size_bound(record));
  bytes.resize(static_cast<std::size_t>(encode(record, bytes.data() + start) - bytes.data()));
}

template <class... Records>
std::string encoded(const Records&... records) {
  std::string bytes;
  (encode_onto(bytes, records), ...);
  return bytes;
}

/// Appends a record as for_each_record found it.
inline void copy_onto(std::string& bytes, RecordKind kind, std::string_view body) {
  std::array<char, 11> head{static_cast<char>(kind)};
  FieldWriter writer(head.data() + 1);
  writer.put(body.size());
  bytes.append(head.data(), writer.position()).append(body);
}

/// Strings in the result point into `body`.
template <class Record>
[[gnu::flatten]] inline Record decode(std::string_view body) {
  Record record{};
  [[maybe_unused]] FieldReader reader(body);
  std::apply([&](auto&... field) { (reader.get(field), ...); }, record.fields());
  return record;
}

/// Calls visit(kind, body) for each record. False if the bytes end inside one.
template <class Visit>
bool for_each_record(std::string_view bytes, Visit&& visit) {
  while (!bytes.empty()) {
    if (bytes.size() < 2) return false;
    const auto kind = static_cast<RecordKind>(bytes.front());
    FieldReader reader(bytes.substr(1));
    std::uint64_t size = 0;
    reader.get(size);
    bytes = reader.rest();
    if (size > bytes.size()) return false;
    visit(kind, bytes.substr(0, size));
    bytes.remove_prefix(size);
  }
  return true;
}

/// Calls handle(record) if `kind` is that of one of the Records.
template <class... Records, class Handle>
void dispatch(RecordKind kind, std::string_view body, Handle&& handle) {
  static_cast<void>(
      ((kind == Records::record_kind && (handle(decode<Records>(body)), true)) || ...));
}

/// Calls handle(record) for each of the Records in a block.
template <class... Records, class Handle>
void for_each(std::string_view bytes, Handle&& handle) {
  for_each_record(bytes,
                  [&](RecordKind kind, auto body) { dispatch<Records...>(kind, body, handle); });
}

/// Calls handle(record) if it accepts a record of this kind.
template <class Handle>
void dispatch_any(RecordKind kind, std::string_view body, Handle&& handle) {
  visit_kind(kind, [&]<class Record>(std::type_identity<Record>) {
    if constexpr (std::is_invocable_v<Handle&, Record>) handle(decode<Record>(body));
  });
}

}  // namespace gpuprof::core
