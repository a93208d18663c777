#include "base/progress_line.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "base/clock.hpp"
#include "base/escape.hpp"

namespace gpuprof::inline base {
namespace {

constexpr const char* wipe = "\r\x1b[K";

bool shows_meters = false;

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

void ProgressMeter::show_from_now_on() {
  shows_meters = true;
}

ProgressMeter::ProgressMeter(const char* stage, std::uint64_t total_bytes)
    : stage_(shows_meters ? stage : nullptr),
      total_bytes_(total_bytes),
      next_ns_(monotonic_ns() + 200'000'000),
      line_("gpuprof", stage_ != nullptr) {}

void ProgressMeter::advance(std::uint64_t bytes) {
  done_bytes_ += bytes;
  if (stage_ == nullptr || monotonic_ns() < next_ns_) return;
  next_ns_ = monotonic_ns() + 100'000'000;
  line_.show(std::string(stage_) + ", " +
             (total_bytes_ != 0
                  ? std::to_string(100 * done_bytes_ / std::max(total_bytes_, done_bytes_)) + "%"
                  : std::to_string(done_bytes_ >> 20) + " MB"));
}

}  // namespace gpuprof::inline base
