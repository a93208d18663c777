// Tells the HSA calls of HIP and of AMD's OpenCL from the program's own, by where they come from.
#pragma once

#include <cstdint>

namespace gpuprof::rocm::hsa {

/// Looks for those libraries among the loaded ones. They are never unloaded.
void find_runtime_code() noexcept;

/// Whether the address is in one that has been found.
bool is_runtime_code(std::uintptr_t address) noexcept;

}  // namespace gpuprof::rocm::hsa
