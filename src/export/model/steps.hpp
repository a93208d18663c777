// The steps of model_of that have files of their own: placing.cpp and filter.cpp.
#pragma once

#include "export/model/model.hpp"

namespace gpuprof::exporting {

/// Places each window at the time when it really ran, leaving out the time in which none ran. A
/// single process keeps the times of its reports. Returns the end of the last window.
std::int64_t place_side_by_side(std::vector<Process>& processes);

/// Moves the timeline's events to where their windows were placed.
void move_events(Process& process);

/// Keeps the selected scope calls' events that overlap `wanted`, the launches of those operations,
/// and the scopes around them all. Returns the part of `wanted` that those events span.
Interval filter_events(Process& process, const critical_path::Selection& selection,
                       Interval wanted);

}  // namespace gpuprof::exporting
