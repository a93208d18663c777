// The annotation macros, and nothing heavier than <cstdint>.
#pragma once

#include <gpuprof/export.h>

#include <cstdint>

namespace gpuprof {

/// Names a range or an open scope so that other threads can join it. Freely copyable.
/// A default handle, or one from another window, joins nothing.
struct RangeHandle {
  std::uint64_t value = 0;
};

/// A handle to this thread's innermost open scope, for GPUPROF_JOIN on other threads.
GPUPROF_API RangeHandle current_scope() noexcept;

namespace detail {

using Size = decltype(sizeof 0);
using Token = std::uint64_t;  // 0 stands for a scope that is not recorded

/// Remembers, for one window, the id of a literal name.
struct Site {
  std::uint64_t key;
};

/// The reasons for which scopes are wanted, as bits of recording_flag.
enum Audience : std::uint32_t {
  in_window = 1,
  in_own_window = 2,
  for_other_tool = 4,
  after_fork = 8
};
GPUPROF_API extern std::uint32_t recording_flag;

GPUPROF_HOT_API Token begin_literal(Site& site, const char* name) noexcept;
GPUPROF_HOT_API Token begin_named(const char* name, Size size) noexcept;
GPUPROF_HOT_API Token begin_named(const char* name) noexcept;
GPUPROF_HOT_API Token begin_join(RangeHandle range) noexcept;
GPUPROF_HOT_API void end_scope(Token token) noexcept;

inline bool recording() noexcept {
  return __builtin_expect(__atomic_load_n(&recording_flag, __ATOMIC_RELAXED), 0) != 0;
}

template <class Text>
auto begin_text(const Text& name) noexcept -> decltype(begin_named(name.data(), name.size())) {
  return begin_named(name.data(), name.size());
}
inline Token begin_text(const char* name) noexcept {
  return begin_named(name);
}

/// Whether source text consists of nothing but plain string literals.
constexpr bool only_literals(const char* spelling) {
  bool inside = false;
  for (; *spelling != 0; ++spelling) {
    if (*spelling == '"') inside = !inside;
    if (!inside && *spelling != '"' && *spelling != ' ') return false;
    if (*spelling == '\\') ++spelling;
  }
  return true;
}

// The type alone cannot tell a literal from a const array whose content changes, so the macro
// also says how the argument was spelled.
template <bool Literal, class Name>
Token begin_scope([[maybe_unused]] Site& site, Name&& name) noexcept {
  if constexpr (Literal) {
    return begin_literal(site, name);
  } else {
    return begin_text(name);
  }
}

/// Never declared const, which would make GCC keep the token in memory.
class ScopeGuard {
 public:
  explicit ScopeGuard(Token token) noexcept : token_(token) {}
  ScopeGuard(const ScopeGuard&) = delete;
  ScopeGuard& operator=(const ScopeGuard&) = delete;
  ~ScopeGuard() {
    if (__builtin_expect(static_cast<long>(token_), 0) != 0) end_scope(token_);
  }

 private:
  Token token_;
};

}  // namespace detail
}  // namespace gpuprof

#ifdef GPUPROF_DISABLE

// The arguments stay unevaluated, yet count as used.
#define GPUPROF_SCOPE(...) static_cast<void>(noexcept((__VA_ARGS__)))
#define GPUPROF_JOIN(...) static_cast<void>(noexcept((__VA_ARGS__)))

#else

/// Opens a scope until the end of the block. The name is a literal, a C string, or anything with
/// data() and size(). It is copied, and evaluated only while something records it.
#define GPUPROF_SCOPE(...) GPUPROF_DETAIL_COUNTED(GPUPROF_DETAIL_SCOPE, __VA_ARGS__)

/// Until the end of the block, this thread's work belongs to the given RangeHandle.
#define GPUPROF_JOIN(...) GPUPROF_DETAIL_COUNTED(GPUPROF_DETAIL_JOIN, __VA_ARGS__)

// Under -pedantic, clang 22 warns of the counter in the code that uses these macros.
#if defined(__clang__) && __clang_major__ >= 22
#define GPUPROF_DETAIL_COUNTED(macro, ...)                                                  \
  _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wc2y-extensions\"") \
      macro(__COUNTER__, __VA_ARGS__) _Pragma("clang diagnostic pop")
#else
#define GPUPROF_DETAIL_COUNTED(macro, ...) macro(__COUNTER__, __VA_ARGS__)
#endif

#define GPUPROF_DETAIL_PASTE(a, b) a##b
#define GPUPROF_DETAIL_NAME(a, b) GPUPROF_DETAIL_PASTE(a, b)
#define GPUPROF_DETAIL_JOIN(n, ...)                                    \
  ::gpuprof::detail::ScopeGuard GPUPROF_DETAIL_NAME(gpuprof_join_, n)( \
      ::gpuprof::detail::recording() ? ::gpuprof::detail::begin_join(__VA_ARGS__) : 0)
// The site is a lambda's, not a static named after the counter: in an inline function, such a name
// would mean different scopes in different translation units.
#define GPUPROF_DETAIL_SCOPE(n, ...)                                                        \
  ::gpuprof::detail::ScopeGuard GPUPROF_DETAIL_NAME(gpuprof_scope_, n)(                     \
      ::gpuprof::detail::recording()                                                        \
          ? ::gpuprof::detail::begin_scope<::gpuprof::detail::only_literals(#__VA_ARGS__)>( \
                []() -> ::gpuprof::detail::Site& {                                          \
                  static ::gpuprof::detail::Site gpuprof_site;                              \
                  return gpuprof_site;                                                      \
                }(),                                                                        \
                __VA_ARGS__)                                                                \
          : 0)

#endif
