#pragma once

#include <cstdint>
#include <string_view>

namespace gpuprof::inline base {

/// The CRC-32 of zlib and PNG. It is here because the library links nothing but the runtimes.
std::uint32_t crc32(std::string_view bytes) noexcept;

}  // namespace gpuprof::inline base
