#pragma once

#include <map>
#include <memory>
#include <set>

#include "backends/rocm/hook.hpp"
#include "core/record/definitions.hpp"

namespace gpuprof::rocm {

/// Encoded records which say that HIP has not delivered some of its own.
std::string records_held(const std::string& message);

/// HIP has no ids for streams, and the queue in a record is renumbered when an earlier one goes.
/// So streams count from 1 in order of first use, and each device's default stream is 0.
class StreamNumbers {
 public:
  std::uint64_t of(const Stream& stream);
  void forget(const Stream& stream);
  bool any_but_default() const { return !known_.empty(); }

 private:
  std::map<Stream, std::uint64_t> known_;
  std::uint64_t last_ = 0;
};

/// Joins one window's device records to their calls, and knows which have yet to come.
class CorrelationTracker {
 public:
  struct Setting {
    core::Sink sink;
    core::ClockId clock;
    std::uint64_t origin_ns;          // of its stamps
    std::uint64_t earlier_calls = 0;  // the last correlation from before the window
  };
  struct Flush {
    std::uint32_t ticket;
    Stream stream;
  };

  CorrelationTracker(const Setting& setting, const Runtime& runtime, StreamNumbers& streams)
      : setting_(setting), runtime_(runtime), streams_(streams), definitions_(setting.sink) {}

  void take(Message message, std::int64_t now_ns);
  /// Closes the launches whose streams have been flushed, once no more records are likely.
  void close_flushed(std::int64_t now_ns);

  /// Whether a call after `from`, and up to `to`, may still produce records.
  bool has_outstanding(std::uint64_t from, std::uint64_t to) const;

  /// The streams that hold back the records of calls from before that time. Each must be answered
  /// with a Flushed.
  std::vector<Flush> take_flushes(std::int64_t older_than_ns, bool graphs_only,
                                  bool skip_default = false);

  /// The devices on whose default streams a flush has brought no records. Each is named once for
  /// a launch.
  std::set<int> take_stalled_devices(std::int64_t now_ns);

  /// Encoded records that stand for the unfinished work of the calls in that interval.
  std::string pending_records(std::uint64_t from, std::uint64_t to);

 private:
  /// A graph's queues, in order of their first records.
  using Branches = std::vector<std::uint64_t>;

  struct Launch {
    Entered entered;
    std::uint64_t stream = 0;
    std::optional<Returned> returned;
    std::vector<Finished> early;  // from before it returned
    std::uint64_t records = 0;
    std::uint32_t ticket = 0;
    std::int64_t updated_ns = 0;  // of its latest message
    bool flushed = false;
    bool stalled = false;
    std::int64_t unread_engine_copies = 0;
    std::uint64_t engine_end_ns = 0;
    std::shared_ptr<Branches> branches;
    std::uint64_t graph_changes = 0;  // before it

    std::uint64_t missing() const {
      return returned->commands - std::min(returned->commands, records);
    }
  };
  using Launches = std::map<std::uint64_t, Launch>;

  /// The launches of one graph, while no graph has changed.
  struct GraphTally {
    std::uint64_t graph_changes = 0;
    std::uint64_t launches = 0;
    std::uint64_t most_records = 0;
  };

  void add(Entered entered, std::int64_t now_ns);
  void add(Returned returned, std::int64_t now_ns);
  void add(Finished finished, std::int64_t now_ns);
  void add(EngineCopy copy, std::int64_t now_ns);
  void add(Flushed flushed, std::int64_t now_ns);
  void write(Finished finished, Launch* launch);
  bool may_hold_branches() const;
  std::uint64_t stream_of(const Finished& finished, Launch* launch);
  void count_lost_nodes(const Launch& launch);
  void warn_once(bool& warned, const Diagnostic& diagnostic) const;
  void close_if_complete(Launches::iterator entry);

  Setting setting_;
  const Runtime& runtime_;
  StreamNumbers& streams_;
  core::Definitions definitions_;
  Launches launches_;
  std::map<std::pair<std::uint32_t, std::uint64_t>, std::uint64_t> stream_of_queue_;
  std::map<std::uint64_t, GraphTally> graphs_;
  // By stream and graph. Its launches share the list, since their records come in any order. HIP
  // renumbers its queues when a stream or a graph is destroyed, so the lists then start anew.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::shared_ptr<Branches>> branches_;
  std::map<std::uint64_t, std::uint64_t> call_of_engine_signal_;
  // By device: the latest launch of a graph with branches that HIP may hold back, the latest
  // hipDeviceSynchronize, and the latest one that has returned.
  struct HeldBranches {
    std::uint64_t launch = 0;
    std::uint64_t wait = 0;
    std::uint64_t finished_wait = 0;
  };
  std::map<int, HeldBranches> held_;
  std::uint64_t graph_changes_ = 0;
  bool warned_of_graphs_ = false;
  bool warned_of_copies_ = false;
  bool any_flushed_ = false;
  std::uint32_t last_ticket_ = 0;
};

// HIP delivers a stream's records in batches, and ends one only when something needs the host. So
// a flush adds a callback, which runs after the records before it. It synchronises nothing, because
// hipDeviceSynchronize would ruin any graph capture. Flush on a thread of gpuprof's, since that
// changes the thread's device and its last error.

/// A Flushed comes to the hook's inbox, from here or from the callback.
void flush_stream(const Hip& hip, core::WindowId window,
                  const CorrelationTracker::Flush& flush) noexcept;

/// On HIP 7, a callback on the default stream does not flush the per-thread default streams, but a
/// wait for that stream does. This blocks for as long as any blocking stream is busy.
void wait_for_default_stream(const Hip& hip, int device) noexcept;

/// Without a layout, streams are unknown, so this flushes the default streams and those they await.
/// Returns whether they finished within a moment.
bool flush_default_streams(const Hip& hip, const Runtime& runtime) noexcept;

}  // namespace gpuprof::rocm
