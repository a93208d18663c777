#pragma once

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

}  // namespace gpuprof::inline base
