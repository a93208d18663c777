// Redirects a loaded object's calls of an imported function, through its global offset table.
#pragma once

#include <string_view>

namespace gpuprof::core {

/// Hooks each loaded object whose file name starts with `object_prefix`, except gpuprof's own.
void hook_got_entry(std::string_view object_prefix, std::string_view symbol,
                    void* replacement) noexcept;

}  // namespace gpuprof::core
