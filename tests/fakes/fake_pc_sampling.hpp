// The controls of the fake CUPTI's PC sampling. It refuses calls out of order. A cubin's CRC is its
// size, and each 32 bytes of a function are one line, from line 1 on.
#pragma once

#include <cupti_result.h>

#include <cstdint>
#include <string>

namespace fake_pc_sampling {

/// Forgets all state. Lines lie in `file`, and enabling returns `result`.
void reset(const std::string& file, CUptiResult result = CUPTI_SUCCESS);

/// Ignored unless sampling has started in the context. `reason` is "long_scoreboard" or "selected".
void add(std::uint64_t crc, const char* function, std::uint64_t offset, const std::string& reason,
         std::uint32_t samples, std::uintptr_t context = 1);
/// From now on, samples come only when sampling is disabled.
void hold_back();
void drop(std::uint64_t samples);
void add_in_unknown_code(std::uint64_t samples);
/// Fetching data fails from now on, until sampling is enabled anew.
void overflow();

int enabled_contexts();
std::uint32_t period();

}  // namespace fake_pc_sampling
