// What a window keeps of its records, as its options choose.
#pragma once

#include <gpuprof/options.hpp>

#include <limits>

#include "analysis/aggregate/streaming_aggregator.hpp"
#include "core/capture/preamble.hpp"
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

/// A window inside a longer recording. Near its start and its stop, blocks also have records from
/// outside it, so it buffers and cuts those. The rest go straight to the window's store.
class SliceStore final : public core::Store {
 public:
  /// Throws Error as make_store does.
  explicit SliceStore(Options options);

  /// Call once it is being given blocks.
  void start(core::Stamp time) { start_ = time; }

  void append(ThreadId thread, std::string_view records) override;
  void flush(core::Stamp now) override;
  void stopping(core::Stamp time) override;
  void close() override;
  bool full() override;
  Contents contents() override;

 private:
  void pass_on();

  Options options_;
  std::shared_ptr<Store> store_;
  core::Stamp start_{std::numeric_limits<std::int64_t>::max()};
  std::optional<core::Capture> held_;
  core::Preamble passed_;
  bool past_start_ = false;
  bool stopping_ = false;
};

}  // namespace gpuprof::session
