// The controls of a stand-in for libcuda with two devices and one context.
#pragma once

#include <cuda.h>
#include <pthread.h>

#include <atomic>

namespace fake_driver {

extern std::atomic<bool>
    initialised;                // cuInit sets it, and loads the injected tool as the driver does
extern std::atomic<bool> busy;  // whether a kernel is running
extern std::atomic<CUresult> fault;
extern std::atomic<int> device_count;
extern std::atomic<CUstream> capturing;
extern std::atomic<bool> has_primary_context;  // on device 0, with the handle 1

// Any other handle is of memory on device 1.
inline constexpr CUmemGenericAllocationHandle host_handle = 1001;
inline constexpr CUmemGenericAllocationHandle multicast_handle = 1002;

// Calls of the C library's read-write lock, and the addresses to which they lead from the driver.
int lock_shared(pthread_rwlock_t* lock);
int lock_exclusively(pthread_rwlock_t* lock);
void* shared_lock_function();
void* exclusive_lock_function();

}  // namespace fake_driver
