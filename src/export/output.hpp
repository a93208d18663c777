// Where an export's bytes go, and its progress line.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <variant>

#include "base/progress_line.hpp"

namespace gpuprof::exporting {

/// Buffers small writes. The sink throws Error if it fails.
class Output {
 public:
  using Sink = std::function<void(std::string_view)>;
  explicit Output(Sink sink) : sink_(std::move(sink)) {}

  Output& operator<<(std::string_view bytes) {
    held_ += bytes;
    if (held_.size() >= batch_bytes) flush();
    return *this;
  }

  void flush() {
    sink_(held_);
    held_.clear();
  }

 private:
  static constexpr std::size_t batch_bytes = std::size_t{1} << 18;
  Sink sink_;
  std::string held_;
};

/// A path or a stream.
using Destination = std::variant<std::string, std::ostream*>;

/// An existing file is replaced only once the new one is complete. Throws Error.
void write_to(const Destination& destination, const std::function<void(Output&)>& write);

class Progress {
 public:
  explicit Progress(bool wanted) : line_("gpuprof export", wanted) {}

  void show(const std::string& status) { line_.show(status); }
  void begin_writing(std::uint64_t events) { total_ = events; }
  void count_event() {
    if (done_++ % 4096 != 0) return;
    show("writing, " + std::to_string(100 * done_ / std::max(total_, done_)) + "% of " +
         std::to_string(total_) + " events");
  }

 private:
  ProgressLine line_;
  std::uint64_t total_ = 0;
  std::uint64_t done_ = 0;
};

}  // namespace gpuprof::exporting
