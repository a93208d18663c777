// A simulated HSA runtime with two GPUs, under which AMD's real HIP runtime runs without hardware.
// A program links it ahead of libamdhip64. This is its account of what the devices were asked to
// do.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace simulated_hsa {

struct Entry {
  std::string kind;         // "kernel", "fill", "copy", or empty for any other packet
  std::string name;         // of a kernel, mangled
  int device = 0;           // in the order of the agents
  std::uint64_t queue = 0;  // 0 for a copy engine
  std::uint64_t index = 0;  // of a packet in its queue
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;

  std::uint64_t bytes = 0;
  int from = -1;  // the device that holds the memory, or -1 for the host
  int to = -1;

  std::array<std::uint32_t, 3> items{};
  std::array<std::uint32_t, 3> group{};
  std::uint32_t shared_bytes = 0;
  std::int32_t tag = 0;  // the first argument of the kernel `tagged`
};

/// The kernels, fills and copies that have finished since the last call, in order of end.
std::vector<Entry> take_log();

/// Hands the API table to the tools, and takes it back. If SIMULATED_HSA_TABLE is "short", the
/// extensions' table ends as that of ROCm 5 did. With "long" it has entries that no runtime has
/// yet, and with "future" an unknown version.
void load_tools();
void unload_tools();

/// How many entries tools have replaced: within the tables' stated sizes, and in all.
std::array<int, 2> replaced_entries();

/// The devices' clock is three hours ahead of the host's if SIMULATED_HSA_CLOCK is "ahead".
std::uint64_t now_ns();

}  // namespace simulated_hsa
