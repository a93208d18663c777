// What the C entry points of libgpuprof.so and libgpuprof_io.so share.
#pragma once

#include <gpuprof/results.h>
#include <gpuprof/profile.hpp>

#include <cstring>

#include "base/library_call.hpp"
#include "options/table.hpp"

struct gpuprof_settings {
  gpuprof::options::Given given;
};

struct gpuprof_profile {
  gpuprof::Profile value;
};

namespace gpuprof::api {

/// Sets what gpuprof_last_error returns on this thread.
GPUPROF_API void set_error(std::string_view message) noexcept;

/// The call's result, or `failure` if it throws.
template <class Result, class Call>
Result guarded(Result failure, Call&& call) noexcept {
  const LibraryCall library_call;
  try {
    return call();
  } catch (const std::exception& error) {
    set_error(error.what());
    return failure;
  }
}

template <class T>
T* required(T* pointer, const char* name) {
  if (pointer == nullptr) throw Error(std::string(name) + " is NULL");
  return pointer;
}

/// An array of pointers, none of which is null.
template <class T>
std::span<T* const> items_in(T* const* items, std::uint64_t count, const char* name) {
  const std::span all(count != 0 ? required(items, name) : items, count);
  for (T* item : all) required(item, (std::string("one of ") + name).c_str());
  return all;
}

inline std::string_view or_else(const char* text, std::string_view fallback) {
  return text != nullptr ? text : fallback;
}

/// For gpuprof_string_free.
inline char* copy_for_caller(const std::string& text) {
  char* copy = strdup(text.c_str());
  if (copy == nullptr) throw std::bad_alloc();
  return copy;
}

GPUPROF_API gpuprof_result* new_result(Diff found);

inline options::Values values_of(const gpuprof_settings* settings) {
  return settings != nullptr ? settings->given.values() : options::Values();
}

}  // namespace gpuprof::api
