#pragma once

#include <gpuprof/diagnostic.hpp>

#include <functional>
#include <memory>

#include "core/capture/capture.hpp"
#include "core/capture/capture_layout.hpp"

namespace gpuprof::core {

/// A capture file that grows while it is recorded, and can be read at any moment. If it can take no
/// more for some seconds, it ends with a diagnostic, and later blocks are only counted. For one
/// thread at a time.
class CaptureStream {
 public:
  /// Makes the file with its first bytes in place, so that it is never seen empty. Throws Error.
  using Create = std::function<File(std::string_view head)>;

  /// Nothing is created before the first flush.
  explicit CaptureStream(Create create) : create_(std::move(create)) {}

  void begin_window();
  void append(ThreadId thread, std::string_view records);
  /// After a failure, the blocks wait in memory for the next call, unless this is the `last_try`.
  void flush(bool last_try = false);
  /// Writes the end marker. Nothing may follow.
  void end();

  bool created() const { return file_ != nullptr; }
  std::size_t unwritten_bytes() const { return framer_.bytes.size() - kept_bytes_; }

  const std::optional<Diagnostic>& failure() const { return failure_; }
  const std::string& failure_cause() const { return failure_cause_; }
  /// The scopes, calls and operations that did not get into the file.
  std::uint64_t lost() const { return lost_; }

  /// Adds the current window's blocks so far to a capture, which reads a long one from the file.
  void share_window(Capture& capture) const;

 private:
  void forget_written();
  void fail(const std::string& cause);
  void count_lost(std::string_view records);

  Create create_;
  std::shared_ptr<File> file_;
  bool is_regular_ = true;  // a pipe cannot be written again from an offset
  // Still holds the last few blocks that were written. If the disk fills up, they are overwritten
  // to make room for the diagnostic.
  layout::Framer framer_;
  std::size_t kept_bytes_ = 0;
  std::uint64_t offset_ = 0;  // of framer_.bytes in the file
  std::uint32_t windows_ = 0;
  std::uint64_t window_start_ = 0;
  std::uint64_t blocks_end_ = 0;
  std::optional<std::int64_t> failing_since_ns_;
  std::optional<Diagnostic> failure_;
  std::string failure_cause_;
  std::uint64_t lost_ = 0;
};

}  // namespace gpuprof::core
