// Several processes on one time line.
#pragma once

#include "export/model/model.hpp"

namespace gpuprof::exporting {

/// Moves the placements to when the windows really ran, less the time in which none did. A single
/// process keeps the times of its reports. Returns the end of the last.
std::int64_t place_side_by_side(std::vector<Process>& processes);

/// Moves the timeline's events to where their windows were placed.
void move_events(Process& process);

}  // namespace gpuprof::exporting
