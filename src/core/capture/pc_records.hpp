// Samples of the program counters of a device's warps.
#pragma once

#include "core/capture/record_kind.hpp"

namespace gpuprof::core {

/// How often a kernel's warps were found at one place, for one reason, since the previous such
/// record. The place is a line of source or, without line information, an instruction.
struct PcSamples {
  Stamp time{};  // of the latest launch before they were collected; samples have no times
  SourceId source{};
  StringId kernel{};  // mangled
  StringId stall{};   // the vendor's name of the reason, such as "long_scoreboard"
  std::uint64_t samples = 0;
  std::uint64_t offset = 0;  // in bytes from the start of the function; only without a line
  StringId file{};
  std::uint64_t line = 0;
  MaybeCount file_checksum;  // the CRC-32 of the file at the time, if it could be read
  GPUPROF_TRAITS(event, by_time, detail)
  GPUPROF_RECORD(pc_samples, time, source, kernel, stall, samples, offset, file, line,
                 file_checksum)
};

/// A larger source file is not read.
inline constexpr std::size_t max_source_bytes = std::size_t{16} << 20;

}  // namespace gpuprof::core
