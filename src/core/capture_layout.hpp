// The fixed parts of a capture file, shared by its writer and its reader.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/crc32.hpp"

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

}  // namespace gpuprof::core::layout
