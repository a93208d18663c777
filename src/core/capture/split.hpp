// Cutting a window in two at a time of the host's clock. Each record's CutRule picks its part.
#pragma once

#include "core/capture/store.hpp"

namespace gpuprof::core {

/// Each of these calls `out` for the blocks of the part that it makes.
using Out = Capture::Visit;

/// Writes what began before the cut, as a closed window. Scopes that were open end at the cut.
void part_until(const Capture& window, const Cut& cut, const Out& out);

/// Writes what began from `time` on, with the window's losses. Scopes that were open at that time
/// are left out, unless `carried` is set.
void part_since(const Capture& window, Stamp time, bool carried, const Out& out);

/// Writes both parts, whose totals add up to the window's. Returns `time` in CLOCK_MONOTONIC.
std::int64_t split(const Capture& window, Stamp time, const Out& before, const Out& after);

inline Out into(Capture& capture) {
  return [&capture](ThreadId thread, std::string_view records) { capture.append(thread, records); };
}

}  // namespace gpuprof::core
