#include "core/capture/codec.hpp"

#include <random>

#include "base/crc32.hpp"
#include "support/catch.hpp"

using namespace gpuprof::base;
using namespace gpuprof::core;

namespace {

template <class Record>
Record round_trip(const Record& record, std::string& bytes) {
  bytes.clear();
  encode_onto(bytes, record);
  CHECK(bytes.size() <= size_bound(record));
  std::vector<Record> read;
  CHECK(for_each_record(bytes, [&](RecordKind kind, std::string_view body) {
    dispatch<Record>(kind, body, [&](const Record& one) { read.push_back(one); });
  }));
  REQUIRE(read.size() == 1);
  return read[0];
}

}  // namespace

TEST_CASE("records survive encoding at every width of every field") {
  std::mt19937_64 random(1);
  const auto number = [&] { return random() % 4 == 0 ? 0 : random() >> (random() % 64); };
  const auto signed_number = [&] {
    return static_cast<std::int64_t>(random() % 2 == 0 ? number() : 0 - number());
  };
  std::string bytes;
  for (int round = 0; round < 2000; ++round) {
    const Operation operation{LaunchConfigId{number()},
                              QueueId{number()},
                              Correlation{number()},
                              Stamp{signed_number()},
                              signed_number(),
                              round % 2 == 0 ? MaybeCount(number()) : std::nullopt,
                              signed_number(),
                              gpuprof::Timing::pending,
                              round % 3 == 0,
                              number(),
                              number()};
    const Operation read = round_trip(operation, bytes);
    CHECK((read.fields() == operation.fields()));

    const std::string text(random() % (round % 10 == 0 ? 20'000 : 200), '\0');
    CHECK(round_trip(StringDef{StringId{1}, text}, bytes).text == text);
  }
}

TEST_CASE("a size of zero stays apart from an unknown size") {
  std::string bytes;
  CHECK(round_trip(Operation{.bytes = 0}, bytes).bytes == 0U);
  CHECK_FALSE(round_trip(Operation{}, bytes).bytes);
}

TEST_CASE("a reader skips kinds and fields that it does not know") {
  const std::string bytes(
      "\xc8\x03xyz"
      "\x08\x04\x0a\x07\x55\x66",
      11);
  std::vector<RangeEnd> read;
  CHECK(for_each_record(bytes, [&](RecordKind kind, std::string_view body) {
    dispatch<RangeEnd>(kind, body, [&](const RangeEnd& one) { read.push_back(one); });
  }));
  REQUIRE(read.size() == 1);
  CHECK(raw(read[0].time) == 5);
  CHECK(raw(read[0].range) == 7);
  CHECK_FALSE(for_each_record(bytes.substr(0, 10), [](RecordKind, std::string_view) {}));
}

TEST_CASE("the checksum is the standard CRC-32") {
  CHECK(crc32("") == 0);
  CHECK(crc32("123456789") == 0xcbf43926);
  CHECK(crc32("The quick brown fox jumps over the lazy dog") == 0x414fa339);
}
