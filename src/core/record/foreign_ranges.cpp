
#include <pthread.h>

#include <algorithm>
#include <vector>

#include "core/record/scopes.hpp"

namespace gpuprof::core {
namespace {

/// A thread's pushed ranges, also those from outside a window, so that each pop finds its own.
using Pushed = std::vector<std::pair<const void*, detail::Token>>;
constexpr std::size_t max_pushed = 4096;  // for a program that never pops

/// Not thread_local: a program may annotate the destructors of its own.
Pushed* this_stack() {
  static pthread_key_t key;
  static const bool has_key =
      pthread_key_create(&key, [](void* stack) { delete static_cast<Pushed*>(stack); }) == 0;
  if (!has_key) return nullptr;
  auto* stack = static_cast<Pushed*>(pthread_getspecific(key));
  if (stack == nullptr) pthread_setspecific(key, stack = new (std::nothrow) Pushed);
  return stack;
}

int level_in(const Pushed& pushed, const void* domain) {
  return static_cast<int>(std::ranges::count(pushed, domain, &Pushed::value_type::first));
}

}  // namespace

int push_foreign_range(const void* domain, const std::function<std::string()>& name) noexcept {
  Pushed* stack = this_stack();
  if (stack == nullptr) return -1;
  const int level = level_in(*stack, domain);
  try {
    if (stack->size() == max_pushed) stack->erase(stack->begin());
    detail::Token& token = stack->emplace_back(domain, 0).second;
    if (wants_foreign_scopes()) token = detail::begin_text(name());
  } catch (const std::bad_alloc&) {
    return -1;
  }
  return level;
}

int pop_foreign_range(const void* domain) noexcept {
  Pushed* stack = this_stack();
  if (stack == nullptr) return -1;
  Pushed& pushed = *stack;
  const auto last =
      std::ranges::find(pushed.rbegin(), pushed.rend(), domain, &Pushed::value_type::first);
  if (last == pushed.rend()) return -1;
  if (last->second != 0) detail::end_scope(last->second);
  pushed.erase(std::next(last).base());
  return level_in(pushed, domain);
}

}  // namespace gpuprof::core
