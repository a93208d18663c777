#pragma once

#include <gpuprof/kinds.hpp>

#include <string>
#include <string_view>

namespace gpuprof::analysis {

/// What nvprof calls an operation that has no name of its own, as in "[CUDA memcpy HtoD]".
std::string generic_name(std::string_view backend_label, ActivityKind kind);

/// The direction of a copy, such as "HtoD". Empty if it has none.
std::string direction_of(ActivityKind kind);

}  // namespace gpuprof::analysis
