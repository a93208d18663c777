#include "base/progress_line.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "base/escape.hpp"

namespace gpuprof::inline base {
namespace {

constexpr const char* wipe = "\r\x1b[K";

bool can_rewrite_lines() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) == 1 &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

/// A line that wraps cannot be rewritten.
std::string cut_to_width(std::string line) {
  winsize size{};
  const std::size_t width =
      ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col : 80;
  if (line.size() < width) return line;
  std::size_t end = width - 1;
  while (end > 0 && (line[end] & 0xc0) == 0x80) --end;
  return line.substr(0, end);
}

}  // namespace

ProgressLine::ProgressLine(const std::string& name, bool wanted)
    : name_(printable(name)), on_terminal_(wanted && can_rewrite_lines()) {}

ProgressLine::~ProgressLine() {
  if (!shown_.empty()) std::fputs(wipe, stderr);
}

void ProgressLine::show(const std::string& status) {
  if (!on_terminal_ || status == shown_) return;
  shown_ = status;
  std::fputs((wipe + cut_to_width(name_ + ": " + status)).c_str(), stderr);
}

}  // namespace gpuprof::inline base
