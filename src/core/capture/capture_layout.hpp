// The fixed parts of a capture file, shared by its writer and its reader.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "base/crc32.hpp"

namespace gpuprof::core::layout {

// The high byte and the line ends reveal a transfer in text mode.
inline constexpr std::string_view magic{"\x89GPUPROF\r\n\x1a\n", 12};
inline constexpr std::uint32_t version = 1;
inline constexpr std::size_t file_header_size = magic.size() + sizeof version;

inline constexpr std::string_view block_marker = "GPBK";
inline constexpr std::uint32_t block_marker_value = 0x4b425047;
inline constexpr std::uint32_t max_block_size = 16U << 20;
inline constexpr std::uint32_t end_of_file = ~0U;  // in place of a window number

struct BlockHeader {
  std::uint32_t marker;
  std::uint32_t sequence;  // counts from 0, so that a missing block shows
  std::uint32_t window;
  std::uint32_t thread;
  std::uint32_t size;
  std::uint32_t body_crc;
  std::uint32_t header_crc;

  std::string_view bytes() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }
  std::uint32_t computed_crc() const {
    return crc32(bytes().substr(0, offsetof(BlockHeader, header_crc)));
  }
};
static_assert(sizeof(BlockHeader) == 28);

/// Makes the bytes of a file.
struct Framer {
  std::string bytes =
      std::string(magic).append(reinterpret_cast<const char*>(&version), sizeof version);
  std::uint32_t sequence = 0;

  void add(std::uint32_t window, std::uint32_t thread, std::string_view body) {
    BlockHeader header{
        block_marker_value, sequence++, window, thread, static_cast<std::uint32_t>(body.size()),
        crc32(body),        0};
    header.header_crc = header.computed_crc();
    bytes.append(header.bytes()).append(body);
  }
  void end() { add(end_of_file, 0, {}); }
};

/// Calls visit(header, body) for each complete block at the start of `bytes`, without verifying
/// checksums. Returns the total length of those blocks.
template <class Visit>
std::size_t for_each_framed(std::string_view bytes, Visit&& visit) {
  std::size_t used = 0;
  for (BlockHeader header{}; bytes.size() - used >= sizeof header;
       used += sizeof header + header.size) {
    std::memcpy(&header, bytes.data() + used, sizeof header);
    if (header.marker != block_marker_value || header.size > bytes.size() - used - sizeof header)
      break;
    visit(header, bytes.substr(used + sizeof header, header.size));
  }
  return used;
}

}  // namespace gpuprof::core::layout
