#pragma once

#include <deque>
#include <mutex>

#include "analysis/aggregate/streaming_aggregator.hpp"
#include "core/capture/capture.hpp"
#include "core/capture/capture_stream.hpp"
#include "core/capture/store.hpp"
#include "core/inject/run/settings.hpp"

namespace gpuprof::run {

/// Where the windows of one process go: into a file as they come, or into memory and from there
/// into a file now and then. No file is made until there is work to show. Safe from any thread.
class Output {
 public:
  Output(Settings settings, RunIdentity run);

  std::shared_ptr<core::Store> new_window();

  /// Whether windows stay in memory, instead of being streamed to the file.
  bool in_memory() const { return !stream_; }

  /// Replaces the file with what is kept, and the open window if there is one. After a failure, the
  /// next call tries again.
  void save_so_far(const std::shared_ptr<const core::Capture>& open_window);

  /// After the last window. The run's first process writes a file even if it only made API calls.
  void finish(bool first_process);

  bool has_work() const;
  /// Empty while there is no file.
  std::string path() const;
  /// Why recording must stop; empty while it can go on.
  std::string failure() const;
  core::Captures kept() const;

 private:
  class WindowStore;

  void look_for_work(std::string_view records);
  void keep(const std::shared_ptr<const core::Capture>& window);
  File create(std::string_view head);
  /// Returns the cause of a failure, or nothing.
  std::string save(core::Captures windows);

  Settings settings_;
  RunIdentity run_;
  mutable std::mutex mutex_;
  bool has_work_ = false;
  bool has_calls_ = false;
  bool wrote_run_mark_ = false;
  std::string path_;
  std::string failure_;
  std::optional<core::CaptureStream> stream_;
  std::optional<analysis::Aggregate> aggregate_;
  std::deque<std::pair<std::int64_t, std::shared_ptr<const core::Capture>>> windows_;  // by end
};

/// The record with which every file of a run starts.
std::string run_mark(const RunIdentity& run);

/// Makes this process's file, with `head` in it: at `path` unless another process of the run or an
/// older file is there, and otherwise at PATH.PID. Throws Error.
File create_exclusively(const std::string& path, std::string_view head, const RunIdentity& run,
                        bool force);

/// Claims the name of a run that may overwrite its file, until this process ends. If another run
/// has claimed it, returns the pattern to use instead.
std::optional<std::string> name_if_taken(const Settings& settings);

bool was_written_by(const std::string& path, const RunIdentity& run);

/// Overwrites the diagnostic with which a file ends. A shorter one needs no disk space. Throws
/// Error.
void replace_last_diagnostic(const std::string& path, const core::DiagnosticRecord& last,
                             const core::DiagnosticRecord& replacement);

/// Reserves the name for the run with a capture that says why it holds nothing. It replaces an
/// older file only by `force`, and never one that a process of the run has written. Throws Error.
void write_placeholder(const std::string& path, const RunIdentity& run,
                       const Diagnostic& diagnostic, bool force);
void remove_placeholder(const std::string& path, const RunIdentity& run);

}  // namespace gpuprof::run
