// Totals of windows of any length, in bounded memory.
#pragma once

#include <future>

#include "analysis/aggregate/tally.hpp"
#include "analysis/timeline/losses.hpp"
#include "analysis/timeline/processes.hpp"
#include "core/capture/window_cutter.hpp"

namespace gpuprof::analysis {

/// Everything that is kept of windows whose events are discarded.
struct Aggregate {
  ProcessIdentity process;
  Totals totals;
  Losses losses;
  DeclaredFacts facts;
  std::vector<Device> devices;
  std::vector<Clock> clocks;

  void add_sources(const std::vector<Device>& more_devices, const std::vector<Clock>& more_clocks);
  /// Adds one part of a window, as `tally` does.
  void add_part(const Timeline& part, CarryOver& carry_over, std::optional<std::int64_t> horizon_ns,
                std::size_t max_values);
  /// Appends later windows.
  void add(const Aggregate& other);
  std::shared_ptr<const core::Capture> to_capture() const;
};

/// Takes one window's blocks. At a completion watermark, it adds the events before the watermark to
/// the totals and discards them.
class StreamingAggregator {
 public:
  struct Limits {
    std::size_t part_bytes;  // a smaller part is not worth adding up
    std::size_t max_values;  // past so many distinct durations, they are rounded
    std::size_t max_scopes;
    bool always_cuts_early = false;   // see WindowCutter::Policy
    bool uses_second_thread = false;  // a second thread adds one part up while the next is cut
  };
  static const Limits while_recording;
  static const Limits for_files;

  explicit StreamingAggregator(const Limits& limits);
  StreamingAggregator(const StreamingAggregator& other);
  StreamingAggregator(StreamingAggregator&&) = default;
  StreamingAggregator& operator=(StreamingAggregator&&) = default;
  ~StreamingAggregator();

  void append(ThreadId thread, std::string_view records);

  Aggregate finish(const std::optional<core::Cut>& cut) &&;

 private:
  struct Sums {
    Aggregate aggregate;
    CarryOver carry_over;

    void add(const core::Capture& part, std::optional<std::int64_t> horizon_ns,
             std::size_t max_values);
  };

  void add_part(core::Capture part, std::int64_t horizon_ns);
  /// Waits for the part that is being added.
  Sums& sums() const;

  Limits limits_;
  core::WindowCutter cutter_;
  ProcessIdentity process_;
  mutable Sums sums_;
  mutable std::future<Sums> adding_;  // while valid, the other thread has the sums
};

Aggregate aggregate_of(const core::Capture& window, bool uses_second_thread = false);

/// The diagnostic for a WindowCutter::Part that is early.
const Diagnostic& cut_without_watermark();

/// Adds up each run of windows that one process recorded.
class ProcessTotals {
 public:
  void add(Aggregate window);
  core::Captures captures() const;

 private:
  core::Captures earlier_;
  std::optional<Aggregate> latest_;
};

/// A file's windows as the captures of ProcessTotals. Throws Error.
/// `head` is what has been read of it already.
core::Captures read_totals(File file, std::string head = {});

}  // namespace gpuprof::analysis
