// The calling thread's return addresses, and the modules in which they lie.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace gpuprof::core {

struct LoadedModule {
  std::uintptr_t start = 0;
  std::uintptr_t end = 0;
  std::uintptr_t bias = 0;  // what the loader added to the addresses in its file
  std::string path;
  std::string build_id;

  bool operator==(const LoadedModule&) const = default;
};

/// By start.
std::vector<LoadedModule> loaded_modules();

/// How many modules the process has unloaded so far.
std::uint64_t unloaded_module_count() noexcept;

/// Loads libunwind, once. Without it, the C++ runtime's unwinder serves, which is much slower.
bool load_fast_unwinder();

/// libunwind remembers for good how to unwind from each address. Call this if other code may now
/// lie at an address that it has seen.
void retire_fast_unwinder() noexcept;

/// Fills `addresses` from the innermost on, and returns how many.
std::size_t unwind(std::span<void*> addresses) noexcept;

}  // namespace gpuprof::core
