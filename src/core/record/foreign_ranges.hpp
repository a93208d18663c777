// Ranges that a program pushes and pops through another annotation API become scopes.
#pragma once

#include <functional>
#include <string>

namespace gpuprof::core {

/// Each `domain` has a stack of its own on each thread. `name` is asked only if the range is
/// recorded. Both return the range's depth in its domain, or -1.
int push_foreign_range(const void* domain, const std::function<std::string()>& name) noexcept;
int pop_foreign_range(const void* domain) noexcept;

}  // namespace gpuprof::core
