#include "core/capture/capture_stream.hpp"

#include <gpuprof/error.hpp>

#include "base/clock.hpp"

namespace gpuprof::core {
namespace {

constexpr std::size_t room_for_failure = 1024;

/// The start of the last block that begins at or before `limit`, and its number.
std::pair<std::size_t, std::uint32_t> block_before(std::string_view bytes, std::size_t first,
                                                   std::size_t limit) {
  std::pair<std::size_t, std::uint32_t> found(first, 0);
  std::size_t start = first;
  layout::for_each_framed(bytes.substr(first), [&](const auto& header, std::string_view body) {
    if (start <= limit || start == first) found = {start, header.sequence};
    start += sizeof header + body.size();
  });
  return found;
}

}  // namespace

void CaptureStream::begin_window() {
  ++windows_;
  window_start_ = offset_ + framer_.bytes.size();
}

void CaptureStream::append(ThreadId thread, std::string_view records) {
  if (failure_) return count_lost(records);
  if (!records.empty()) framer_.add(windows_ - 1, raw(thread), records);
  if (created() && !failing_since_ns_ && unwritten_bytes() >= std::size_t{1} << 20) flush();
}

void CaptureStream::flush(bool last_try) {
  constexpr std::int64_t longest_failure_ns = 5'000'000'000;
  constexpr std::size_t most_unwritten_bytes = std::size_t{64} << 20;
  if (failure_ || unwritten_bytes() == 0) return;
  const std::string_view unwritten = std::string_view(framer_.bytes).substr(kept_bytes_);
  try {
    if (!created()) {
      file_ = std::make_shared<File>(create_(framer_.bytes));
      if ((is_regular_ = file_->size().has_value())) file_->pin();
    } else if (failing_since_ns_) {
      file_->rewrite_end(offset_ + kept_bytes_, unwritten);
    } else {
      file_->write(unwritten);
    }
  } catch (const Error& error) {
    if (!failing_since_ns_) failing_since_ns_ = monotonic_ns();
    if (last_try || !is_regular_ || unwritten.size() > most_unwritten_bytes ||
        monotonic_ns() - *failing_since_ns_ > longest_failure_ns)
      fail(error.what());
    return;
  }
  failing_since_ns_.reset();
  blocks_end_ = offset_ + framer_.bytes.size();
  forget_written();
}

void CaptureStream::end() {
  if (!failure_) framer_.end();
  flush(true);
  if (!failure_) blocks_end_ -= sizeof(layout::BlockHeader);
  if (!created()) return;
  file_->unlock();
  file_->park();
}

void CaptureStream::forget_written() {
  std::string& bytes = framer_.bytes;
  const std::size_t start = block_before(bytes, offset_ == 0 ? layout::file_header_size : 0,
                                         bytes.size() - std::min(bytes.size(), room_for_failure))
                                .first;
  bytes.erase(0, start);
  offset_ += start;
  kept_bytes_ = bytes.size();
}

void CaptureStream::fail(const std::string& cause) {
  failure_cause_ = cause;
  failure_ = {"stream_failed", Severity::error, "core",
              "Recording stopped, since gpuprof " + cause + ".",
              "Write to a folder with more free space, or record less."};
  const std::string bytes = std::exchange(framer_.bytes, {});
  const std::size_t first = offset_ == 0 ? layout::file_header_size : 0;
  std::size_t good = created() ? kept_bytes_ : first;
  kept_bytes_ = 0;
  try {
    if (const auto size = created() ? file_->size() : std::nullopt; size && *size >= offset_) {
      const std::size_t written = *size - offset_;
      std::tie(good, framer_.sequence) =
          block_before(bytes, first, written - std::min(written, room_for_failure));
      blocks_end_ = offset_ + good;
      framer_.add(windows_ - 1, 0, encoded(Gap{}, record_of(*failure_)));
      framer_.end();
      file_->rewrite_end(blocks_end_, std::exchange(framer_.bytes, {}));
    }
  } catch (const Error&) {
    // The file then reads as one that was cut.
  }
  layout::for_each_framed(std::string_view(bytes).substr(good),
                          [&](const auto&, std::string_view body) { count_lost(body); });
}

void CaptureStream::count_lost(std::string_view records) {
  for_each_record(records, [&](RecordKind kind, std::string_view body) {
    lost_ += is_counted(kind) ? 1 : 0;
    dispatch<Loss>(kind, body,
                   [&](const Loss& loss) { lost_ += is_counted(loss.cause) ? loss.count : 0; });
  });
}

void CaptureStream::share_window(Capture& capture) const {
  constexpr std::uint64_t small_bytes = std::uint64_t{1} << 20;
  const auto copy = [&](const layout::BlockHeader& header, std::string_view body) {
    capture.append_in_memory(ThreadId{header.thread}, body);
  };
  const std::uint64_t size = blocks_end_ - std::min(blocks_end_, window_start_);
  if (size > small_bytes) {
    capture.append_stored(file_, window_start_, size);
  } else if (size != 0) {
    std::string bytes;
    file_->read_at(window_start_, bytes, size);
    layout::for_each_framed(bytes, copy);
  }
  if (failing_since_ns_)
    layout::for_each_framed(std::string_view(framer_.bytes).substr(kept_bytes_), copy);
}

}  // namespace gpuprof::core
