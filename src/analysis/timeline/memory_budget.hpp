// How much an analysis may hold in memory. docs/long-runs.md states these rules.
#pragma once

#include "core/capture/capture.hpp"

namespace gpuprof::analysis {

/// From this many bytes of records on, whatever can be done in parts is.
std::uint64_t long_run_bytes();

/// Up to this many bytes of records, a timeline and its critical path are built whole.
std::uint64_t whole_run_bytes();

// The least that an event takes in a timeline, in an export's model, and in one with a critical
// path.
inline constexpr std::uint64_t bytes_to_join_event = 56;
inline constexpr std::uint64_t bytes_to_export_event = 96;
inline constexpr std::uint64_t bytes_to_explain_event = 224;

/// Throws Error if the events cannot fit into this process's memory.
void require_room(const core::Captures& windows, std::uint64_t bytes_per_event);
/// The same for a part of a window, which cannot be made smaller.
void require_room(const core::Capture& part, std::uint64_t bytes_per_event);

}  // namespace gpuprof::analysis
