// What the rest of the library needs of the scopes' recording path.
#pragma once

#include <gpuprof/scope.hpp>

#include <functional>
#include <string>
#include <string_view>

namespace gpuprof::core {

/// Sets or clears bits of detail::Audience.
inline void set_audience(std::uint32_t bits, bool listening) {
  if (listening) {
    __atomic_fetch_or(&detail::recording_flag, bits, __ATOMIC_SEQ_CST);
  } else {
    __atomic_fetch_and(&detail::recording_flag, ~bits, __ATOMIC_SEQ_CST);
  }
}

inline bool has_audience(std::uint32_t bits) {
  return (__atomic_load_n(&detail::recording_flag, __ATOMIC_RELAXED) & bits) != 0;
}

/// Whether the open window takes scopes from other annotation APIs.
void accept_foreign_scopes(bool accept);
bool wants_foreign_scopes();

/// Another tool, which gets every scope and range, inside a window or not, and the windows.
struct Mirror {
  void (*push)(std::string_view name) noexcept;
  void (*pop)() noexcept;
  void (*begin_range)(RangeHandle range, std::string_view name) noexcept;
  void (*end_range)(RangeHandle range) noexcept;
  void (*window)(bool open) noexcept;

  /// Before any window, and for good.
  static void install(const Mirror& other);
  static const Mirror* installed();
};

/// The names of this thread's recorded scopes from the outermost, each followed by a NUL. Inside a
/// join, they start there.
std::string current_scope_path();

/// Ranges that a program pushes and pops through another annotation API become scopes.
/// Each `domain` has a stack of its own on each thread. `name` is asked only if the range is
/// recorded. Both return the range's depth in its domain, or -1.
int push_foreign_range(const void* domain, const std::function<std::string()>& name) noexcept;
int pop_foreign_range(const void* domain) noexcept;

}  // namespace gpuprof::core
