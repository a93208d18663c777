// libgpuprof_hsa.so. As it starts, the HSA runtime loads the libraries that HSA_TOOLS_LIB lists.
// It is a module of its own, so that programs that link gpuprof get no symbol named OnLoad.
#include <gpuprof/export.h>

#include <cstdint>

extern "C" {

void gpuprof_detail_hsa_starts(void* table) noexcept;
void gpuprof_detail_hsa_ends() noexcept;

// The runtime also takes a library that is already loaded for a tool, if it has this symbol.
GPUPROF_API extern const std::uint32_t HSA_AMD_TOOL_PRIORITY;
const std::uint32_t HSA_AMD_TOOL_PRIORITY = 100;

GPUPROF_API bool OnLoad(void* table, std::uint64_t, std::uint64_t, const char* const*) {
  gpuprof_detail_hsa_starts(table);
  return true;
}

GPUPROF_API void OnUnload() {
  gpuprof_detail_hsa_ends();
}

}  // extern "C"
