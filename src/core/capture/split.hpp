// Cutting a window in two at a time of the host's clock. Device work goes with its launch.
#pragma once

#include "core/capture/store.hpp"

namespace gpuprof::core {

/// Each of these calls `out` for the blocks of the part that it makes.
using Out = Capture::Visit;

/// What began before the cut, as a closed window. Scopes that were open are cut there.
void part_until(const Capture& window, const Cut& cut, const Out& out);

/// What began from `time` on, with the window's losses. Scopes that were open then are left out,
/// unless they are to be `carried` over.
void part_since(const Capture& window, Stamp time, bool carried, const Out& out);

/// Both parts, such that their totals add up to the window's. Returns `time` in CLOCK_MONOTONIC.
std::int64_t split(const Capture& window, Stamp time, const Out& before, const Out& after);

inline Out into(Capture& capture) {
  return [&capture](ThreadId thread, std::string_view records) { capture.append(thread, records); };
}

}  // namespace gpuprof::core
