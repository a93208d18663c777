// The controls of a stand-in for libcuda with two devices and one context.
#pragma once

#include <cuda.h>

#include <atomic>

namespace fake_driver {

extern std::atomic<bool>
    initialised;                // cuInit sets it, and loads the injected tool as the driver does
extern std::atomic<bool> busy;  // whether a kernel is running
extern std::atomic<CUresult> fault;
extern std::atomic<int> device_count;

}  // namespace fake_driver
