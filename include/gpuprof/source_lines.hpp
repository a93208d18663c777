// Where inside each kernel the time went. docs/source-lines.md describes how it is sampled.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gpuprof {

/// What some PC samples found their warps doing.
struct SampleTotals {
  std::uint64_t samples = 0;
  std::string stall;         ///< The most common reason in plain words, such as "global memory".
  std::string stall_reason;  ///< The vendor's name for it, such as "long_scoreboard".
  double stall_share = 0;    ///< That reason's share of these samples, from 0 to 1.
};

/// One line of a kernel's source or, without line information, one instruction.
struct SampledLine : SampleTotals {
  std::string kernel;
  std::string file;  ///< Empty without line information.
  std::uint64_t line = 0;
  /// Without a line, the instruction's offset in the kernel's code, in bytes.
  std::optional<std::uint64_t> offset;
  double share = 0;  ///< Of the kernel's samples, from 0 to 1.
  /// Empty unless the file can be read here, and is as it was during the run.
  std::optional<std::string> text;
};

struct SampledKernel : SampleTotals {
  std::string name;
  double share = 0;  ///< Of all samples, from 0 to 1.
  /// From the trace. A device function that is not inlined has samples, and neither of these.
  std::uint64_t launches = 0;
  std::optional<std::int64_t> gpu_ns;
};

}  // namespace gpuprof
