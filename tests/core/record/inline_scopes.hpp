#pragma once

#include <gpuprof/scope.hpp>

/// Inlined into two translation units, in which __COUNTER__ differs by one.
[[gnu::always_inline]] inline void two_scopes() {
  { GPUPROF_SCOPE("upload"); }
  { GPUPROF_SCOPE("solve"); }
}

void two_scopes_in_other_unit();
