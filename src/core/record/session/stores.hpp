// What a window keeps of its records, as its options choose.
#pragma once

#include <gpuprof/options.hpp>

#include "analysis/aggregate/streaming_aggregator.hpp"
#include "core/capture/store.hpp"

namespace gpuprof::session {

/// Throws Error if the options' file cannot be made.
std::shared_ptr<core::Store> make_store(const Options& options);

/// Keeps only totals.
struct TotalsStore final : core::Store {
  void append(ThreadId thread, std::string_view records) override {
    aggregator.append(thread, records);
  }
  Contents contents() override;

  analysis::StreamingAggregator aggregator{analysis::StreamingAggregator::while_recording};
};

/// The flight recorder.
std::shared_ptr<core::Store> make_recent_store(const Options& options);

/// Writes a file as the blocks come. Its contents are read from that file, unless there is a
/// `secondary` store.
std::shared_ptr<core::Store> make_stream_store(const std::string& path,
                                               std::shared_ptr<core::Store> secondary);

/// The capture, up to the cut if there is one.
std::shared_ptr<const core::Capture> apply_cut(std::shared_ptr<const core::Capture> capture,
                                               const std::optional<core::Cut>& cut);

}  // namespace gpuprof::session
