#pragma once

#include <cstdint>
#include <string>

namespace gpuprof::inline base {

/// One line on standard error that is rewritten, and wiped at the end. Only a terminal gets it.
class ProgressLine {
 public:
  ProgressLine(const std::string& name, bool wanted);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void show(const std::string& status);

 private:
  std::string name_;
  bool on_terminal_;
  std::string shown_;
};

/// The progress of one pass over a large input. Only the command shows these.
class ProgressMeter {
 public:
  static void show_from_now_on();

  /// Nothing is shown for a null `stage`, or for a pass that is over in a moment.
  ProgressMeter(const char* stage, std::uint64_t total_bytes);
  void advance(std::uint64_t bytes);

 private:
  const char* stage_;
  std::uint64_t total_bytes_;  // 0 if not known
  std::uint64_t done_bytes_ = 0;
  std::int64_t next_ns_;
  ProgressLine line_;
};

}  // namespace gpuprof::inline base
