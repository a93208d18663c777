// The values of options, read from text. Each function throws an Error that says what the text
// should have been, and the caller adds the option's name.
#pragma once

#include <gpuprof/diagnostic.hpp>
#include <gpuprof/report.hpp>

#include <cstdint>
#include <string_view>
#include <vector>

namespace gpuprof::options {

/// The position of `name` among the choices. `what` is a noun for them, such as "view".
std::size_t parse_choice(const char* what, std::string_view name,
                         const std::vector<std::string_view>& choices);

bool parse_switch(std::string_view text);
std::uint64_t parse_count(std::string_view text);
double parse_seconds(std::string_view text);

/// A finite number that is not negative, such as "2.5e9".
double parse_amount(std::string_view text);

/// "4096", "64K" or "256MiB". The prefixes are powers of 1024.
std::uint64_t parse_bytes(std::string_view text);

/// "250us" or "1.5s", in nanoseconds.
double parse_time(std::string_view text);

/// "5%" is 0.05.
double parse_percentage(std::string_view text);

/// "NAME=2" or "NAME=2x". The name may itself hold an equals sign.
Speedup parse_speedup(std::string_view text);

/// "dram=3.2T", "fp32=60 TFLOP/s" or "cuda:1:l2=5e12". The rate may be 0.
SuppliedCeiling parse_ceiling(std::string_view text);

/// "cuda:1". Only the backend and the index are filled in.
Device parse_device(std::string_view text);

/// Throws Error unless it is the name of a backend, or "none".
void check_backend_name(std::string_view name);

/// A note for each of the installation's switches, such as GPUPROF_NVTX, whose value means nothing.
/// The library reads them as it is loaded, when it cannot refuse one.
std::vector<Diagnostic> ignored_variables();

}  // namespace gpuprof::options
