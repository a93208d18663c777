// A timeline's events as columns, without a value being made for each event.
#pragma once

#include <gpuprof/results.h>

#include "analysis/timeline/timeline.hpp"

namespace gpuprof::api {

/// For each of the timeline's paths, whether it is `path` or is nested in it. The empty path is the
/// work in no scope, and nothing is nested in it.
std::vector<bool> paths_inside(const analysis::Timeline& timeline, const ScopePath& path);

/// With a scope, only what was launched inside it. These throw Error if only totals were kept.
gpuprof_table* new_activity_table(const analysis::Timeline& timeline, const ScopePath* scope);
gpuprof_table* new_api_call_table(const analysis::Timeline& timeline, const ScopePath* scope);

}  // namespace gpuprof::api
