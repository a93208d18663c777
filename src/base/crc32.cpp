#include "base/crc32.hpp"

#include <array>
#include <cstring>

namespace gpuprof::inline base {
namespace {

// tables[n][b] is the remainder of byte b followed by n zero bytes, to take 16 bytes a step.
constexpr auto tables = [] {
  std::array<std::array<std::uint32_t, 256>, 16> result{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t crc = byte;
    for (auto& table : result) {
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) != 0 ? 0xedb88320U : 0);
      table[byte] = crc;
    }
  }
  return result;
}();

}  // namespace

std::uint32_t crc32(std::string_view bytes) noexcept {
  std::uint32_t crc = ~0U;
  for (; bytes.size() >= 16; bytes.remove_prefix(16)) {
    std::array<std::uint8_t, 16> step;
    std::memcpy(step.data(), bytes.data(), step.size());
    // Only the first four bytes depend on the previous step's CRC.
    std::uint32_t next = 0;
#pragma GCC unroll 12
    for (std::size_t n = 4; n < 16; ++n) next ^= tables[15 - n][step[n]];
#pragma GCC unroll 4
    for (std::size_t n = 0; n < 4; ++n) next ^= tables[15 - n][(step[n] ^ (crc >> (8 * n))) & 0xff];
    crc = next;
  }
  for (const char byte : bytes) {
    crc = (crc >> 8) ^ tables[0][(crc ^ static_cast<std::uint8_t>(byte)) & 0xff];
  }
  return ~crc;
}

}  // namespace gpuprof::inline base
