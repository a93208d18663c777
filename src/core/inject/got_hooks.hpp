// Redirects the calls that loaded objects make to a function of another, through their offset
// tables.
#pragma once

#include <string_view>

namespace gpuprof::core {

/// In each object whose file name starts with `object_prefix`, except the one that holds this code.
void hook_got_entry(std::string_view object_prefix, std::string_view symbol,
                    void* replacement) noexcept;

}  // namespace gpuprof::core
