// An OpenCL loader for the first platform of the fake driver. Like Khronos's, and unlike the
// loaders that distributions have, it can keep a cl_khr_icd 2.0 driver's table and shut a layer
// down.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

namespace fake_loader {

/// Where the loader finds the driver's functions.
enum class Table { of_driver, at_start_of_data, inside_data };

/// Loads the driver, and returns the functions that a program would link to.
const cl_icd_dispatch& start(Table table);

/// Returns the result of gpuprof's clInitLayerWithProperties.
cl_int add_layer(const cl_ulong* properties);

/// Calls the layer's clDeinitLayer, if it has one. Any later call below the layer aborts.
void shut_down();

}  // namespace fake_loader
