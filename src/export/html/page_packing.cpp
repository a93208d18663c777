#include "export/html/page_packing.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

#include "analysis/timeline/arithmetic.hpp"

namespace gpuprof::exporting {
namespace {

enum Flag : unsigned {
  flag_on_path = 1,
  flag_correlation = 2,
  flag_link = 4,
  flag_bytes = 8,
  flag_merged = 16,
  flag_cut = 32,
  timing_unit = 64,  // two bits
  flag_work = 256,
  flag_detail = 512,
  flag_stack = 1024,
  flag_backward = 2048,
};

/// JavaScript's numbers are doubles, and a zigzag-encoded difference needs two more bits.
constexpr std::uint64_t largest_exact = std::uint64_t{1} << 51;

/// Calls visit(events) for each run of events that spans less than the grain, or single event.
template <class Visit>
void for_each_piece(std::span<const PageEvent> row, std::int64_t grain, Visit&& visit) {
  while (!row.empty()) {
    std::size_t count = 1;
    while (count < row.size() && row[count].end - row[0].start < grain) ++count;
    visit(row.first(count));
    row = row.subspan(count);
  }
}

}  // namespace

std::int64_t grain_for(const std::vector<std::vector<PageTrack>>& processes, std::size_t most,
                       std::int64_t duration_ns) {
  const auto pieces = [&](std::int64_t grain) {
    std::size_t count = 0;
    for (const auto& tracks : processes) {
      for (const PageTrack& track : tracks) {
        for (const auto& row : track.rows) for_each_piece(row, grain, [&](auto) { ++count; });
      }
    }
    return count;
  };
  std::vector<std::int64_t> grains;
  for (std::int64_t power = 1;
       power < analysis::time_limit / 10 && (grains.empty() || grains.back() <= duration_ns);
       power *= 10)
    grains.insert(grains.end(), {power, 2 * power, 5 * power});
  return *std::partition_point(grains.begin(), grains.end() - 1,
                               [&](std::int64_t grain) { return pieces(grain) > most; });
}

void Packer::begin_process(const Timeline& timeline) {
  timeline_ = &timeline;
  call_positions_.assign(timeline.calls.size(), -1);
  operation_positions_.assign(timeline.operations.size(), -1);
  span_positions_.assign(timeline.spans.size(), -1);
}

std::uint64_t Packer::write(const std::vector<PageEvent>& row) {
  const std::int64_t first = position_;
  last_time_ = 0;
  for_each_piece(row, grain_, [&](std::span<const PageEvent> events) {
    std::int64_t busy_ns = 0;
    for (const PageEvent& event : events) {
      busy_ns += event.length();
      if (event.counts) progress_.count_event();
    }
    write(*std::ranges::max_element(events, {}, &PageEvent::length),
          {events.front().start, events.back().end}, events.size(), busy_ns,
          std::ranges::any_of(events, &PageEvent::on_path));
    ++position_;
  });
  return position_ - first;
}

void Packer::write(const PageEvent& event, Interval place, std::size_t count, std::int64_t busy_ns,
                   bool on_path) {
  std::uint64_t correlation = 0;
  std::int64_t link = -1;
  std::optional<std::uint64_t> bytes;
  PageStacks::Origin origin;
  LaunchedWork work;
  std::string detail;
  if (count == 1 && event.span != no_index) {
    if (event.is_derived) {
      link = span_positions_[event.span];
    } else {
      span_positions_[event.span] = position_;
    }
    work = event.work;
    detail = timeline_->detail_of(timeline_->spans[event.span]);
  } else if (count == 1 && event.is_call) {
    origin = stacks_.of(timeline_->calls[event.call]);
    call_positions_[event.call] = position_;
    correlation = timeline_->calls[event.call].correlation;
  } else if (count == 1 && event.is_derived) {
    link = operation_positions_[event.operation];
  } else if (count == 1 && event.operation != no_index) {
    operation_positions_[event.operation] = position_;
    origin = stacks_.of(timeline_->operations[event.operation]);
    correlation = timeline_->operations[event.operation].correlation;
    bytes = timeline_->operations[event.operation].bytes;
    if (event.call != no_index) link = call_positions_[event.call];
  }
  const bool has_correlation = correlation != 0 && correlation < largest_exact;
  const auto flag = [](bool set, Flag bit) { return set ? bit : 0U; };
  number(flag(on_path, flag_on_path) | flag(has_correlation, flag_correlation) |
         flag(link >= 0, flag_link) | flag(bytes.has_value(), flag_bytes) |
         flag(count > 1, flag_merged) | flag(event.cut && count == 1, flag_cut) |
         timing_unit * raw(event.timing) | flag(work.operations != 0, flag_work) |
         flag(!detail.empty(), flag_detail) | flag(origin.stack != no_index, flag_stack) |
         flag(origin.is_backward, flag_backward));
  difference(place.start, last_time_);
  number(place.length());
  last_time_ = place.end;
  number(labels_.use(event.label));
  number(event.scope + 1U);  // no_index becomes 0
  if (has_correlation) difference(static_cast<std::int64_t>(correlation), last_correlation_);
  if (link >= 0) difference(link, last_link_);
  if (bytes) number(*bytes);
  if (work.operations != 0) {
    number(work.ns);
    number(work.operations);
  }
  if (!detail.empty()) number(labels_.name(detail));
  if (origin.stack != no_index) number(origin.stack);
  if (count > 1) {
    number(count);
    number(busy_ns);
  }
}

std::uint64_t Packer::write(const Series& series) {
  std::uint64_t written = 0;
  last_time_ = 0;
  const auto write_point = [&](std::int64_t time, double value) {
    ++written;
    difference(time, last_time_);
    const bool is_whole =
        value >= 0 && value < static_cast<double>(largest_exact) && value == std::floor(value);
    number(is_whole ? static_cast<std::uint64_t>(value) + 1 : 0);
    for (int shift = 0; !is_whole && shift < 64; shift += 8)
      bytes_ += static_cast<char>(std::bit_cast<std::uint64_t>(value) >> shift);
  };
  // Keep only the highest and the last of the points within one grain.
  const std::vector<Point>& points = series.points;
  for (std::size_t first = 0, end = 1; first < points.size(); first = end++) {
    double highest = points[first].value;
    for (; end < points.size() && points[end].time - points[first].time < grain_; ++end)
      highest = std::fmax(highest, points[end].value);
    write_point(points[first].time, highest);
    if (end - first > 1) write_point(points[end - 1].time, points[end - 1].value);
  }
  return written;
}

void Packer::number(std::uint64_t value) {
  constexpr std::size_t batch = std::size_t{3} << 14;
  for (; value >= 0x80; value >>= 7) bytes_ += static_cast<char>(value | 0x80);
  bytes_ += static_cast<char>(value);
  if (bytes_.size() >= batch) encode(batch);
}

void Packer::difference(std::int64_t value, std::int64_t& last) {
  const std::int64_t step = value - std::exchange(last, value);
  number(step >= 0 ? 2 * static_cast<std::uint64_t>(step)
                   : 2 * static_cast<std::uint64_t>(-step) - 1);
}

/// Writes the first `bytes` bytes as base64. That must be a multiple of three.
void Packer::encode(std::size_t bytes) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t at = 0; at < bytes; at += 3) {
    std::uint32_t bits = 0;
    for (std::size_t part = at; part < at + 3; ++part)
      bits = bits << 8 | static_cast<std::uint8_t>(bytes_[part]);
    for (int shift = 18; shift >= 0; shift -= 6) text += digits[bits >> shift & 63];
  }
  out_ << text;
  bytes_.erase(0, bytes);
}

void Packer::finish() {
  bytes_.resize((bytes_.size() + 2) / 3 * 3);
  encode(bytes_.size());
}

}  // namespace gpuprof::exporting
