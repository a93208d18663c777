// The column "method" of a COMPUTE_PROFILE log, which names an operation and has no quotes.
#pragma once

#include <gpuprof/kinds.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace gpuprof::importing {

/// In gpuprof's own logs, the timestamp of time 0. Readers take a timestamp of 0 as missing.
inline constexpr std::int64_t exported_origin = std::int64_t{1} << 60;

ActivityKind kind_of_method(std::string_view method);

// gpuprof's own logs have more kinds, and percent-encode characters that would break a cell.
std::string exported_method(ActivityKind kind, std::string_view kernel);
ActivityKind kind_of_exported(std::string_view method);
std::string escaped_for_log(std::string_view text);
std::string unescaped_from_log(std::string_view text);

}  // namespace gpuprof::importing
