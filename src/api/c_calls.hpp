// What the C entry points of libgpuprof.so and libgpuprof_io.so share.
#pragma once

#include <gpuprof/profile.hpp>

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

inline options::Values values_of(const gpuprof_settings* settings) {
  return settings != nullptr ? settings->given.values() : options::Values();
}

}  // namespace gpuprof::api
