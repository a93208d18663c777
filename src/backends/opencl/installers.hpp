// One set of hooks, and two ways to put them in: as a layer, or by patching the drivers' tables.
#pragma once

#include <string>

#include "backends/opencl/dispatch.hpp"
#include "base/shared_library.hpp"

namespace gpuprof::opencl {

/// Makes the hooks a layer above `target`, which has `entries` functions. Null if hooks are in.
const Dispatch* install_layer(const Dispatch& target, std::size_t entries);

/// For a loader that is about to free its tables and unload its drivers. Writes the open window's
/// commands as they stand, after which gpuprof makes no call of its own below the layer.
void shut_down_layer() noexcept;

/// Whether the loader has taken our layer.
bool layer_installed();

/// The same, or a driver's table is patched.
bool hooks_installed();

/// From inside the start-up of a loader that has no layers: patches the drivers that it will load.
void patch_installed_drivers();

/// Patches the platform's table, unless that is done. Returns the cause of a failure, or nothing.
/// Without a loader, it does not check that calls pass through that table.
std::string patch_platform(const SharedLibrary& loader, cl_platform_id platform);

}  // namespace gpuprof::opencl
