// What a window keeps of its records, as its options choose.
#pragma once

#include <gpuprof/options.hpp>

#include "core/capture/store.hpp"

namespace gpuprof::session {

/// Throws Error if the options' file cannot be made.
std::shared_ptr<core::Store> make_store(const Options& options);

/// Keeps everything: in memory, and past `memory_bytes` in a temporary file.
std::shared_ptr<core::Store> make_whole_store(std::size_t memory_bytes);

/// Keeps totals alone.
std::shared_ptr<core::Store> make_totals_store();

/// The flight recorder.
std::shared_ptr<core::Store> make_recent_store(const Options& options);

/// Writes a file as the blocks come. Its contents are read from that file, or are those of
/// `beside`.
std::shared_ptr<core::Store> make_stream_store(const std::string& path,
                                               std::shared_ptr<core::Store> beside);

/// The capture, up to the cut if there is one.
std::shared_ptr<const core::Capture> apply_cut(std::shared_ptr<const core::Capture> capture,
                                               const std::optional<core::Cut>& cut);

}  // namespace gpuprof::session
