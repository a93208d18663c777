// CUPTI's activity records, which Nsight Systems and nvprof store with nearly the same columns.
#pragma once

#include <array>

#include "import/imported_window.hpp"
#include "import/sqlite/database.hpp"

namespace gpuprof::importing {

inline constexpr std::array migration_names{
    "[Unified Memory Memcpy HtoD]", "[Unified Memory Memcpy DtoH]", "[Unified Memory Memcpy DtoD]"};

/// `pageable` is the number of the first kind, on which the two tools differ.
MemoryKind cupti_memory_kind(core::MaybeCount number, std::uint64_t pageable);

core::LaunchConfigDef cupti_kernel_config(const Database::Row& row);
core::LaunchConfigDef cupti_copy_config(const Database::Row& row, std::uint64_t pageable);
core::Signal cupti_signal(const Database::Row& row);
core::Wait cupti_wait(const Database::Row& row, std::string_view type_column,
                      std::string_view event_column);

}  // namespace gpuprof::importing
