// Cuts a process down to a time and a scope.
#pragma once

#include "export/model/model.hpp"

namespace gpuprof::exporting {

/// Keeps the events of the passes that overlap `wanted`, the launches of those operations, and the
/// scopes around them all. Returns the part of `wanted` that the passes' events reach over.
Interval narrow(Process& process, const critical_path::Selection& selection, Interval wanted);

}  // namespace gpuprof::exporting
