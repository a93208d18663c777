#include "core/capture/window_cutter.hpp"

#include <gpuprof/options.hpp>

#include <algorithm>
#include <numeric>

#include "core/capture/split.hpp"

namespace gpuprof::core {
namespace {

template <class Record>
concept BeginsScope = Record::traits.record_class ==
                      RecordClass::scope&& is_counted(Record::record_kind);

/// A thread can be interrupted between reading the clock and writing its record, which then arrives
/// after the cut. Its scope would look as if it was open at the cut and already counted, so this
/// moves its start to the cut. Empty if the block has no such record.
std::optional<std::string> with_late_begins_at(Stamp cut, std::string_view records) {
  bool has_late = false;
  for_each_record(records, [&](RecordKind kind, std::string_view body) {
    dispatch_any(kind, body, [&](BeginsScope auto begin) { has_late |= time_of(begin) < cut; });
  });
  if (!has_late) return std::nullopt;
  std::string moved;
  for_each_record(records, [&](RecordKind kind, std::string_view body) {
    const std::size_t before = moved.size();
    dispatch_any(kind, body, [&](BeginsScope auto begin) {
      time_of(begin) = std::max(time_of(begin), cut);
      encode_onto(moved, begin);
    });
    if (moved.size() == before) copy_onto(moved, kind, body);
  });
  return moved;
}

}  // namespace

WindowCutter::WindowCutter(std::size_t part_bytes, Policy policy)
    : state_{part_bytes, policy, policy != Policy::also_without_watermarks},
      held_(Options{}.memory_bytes) {}

Capture WindowCutter::new_capture() const {
  return Capture(state_.reads_file ? part_memory_bytes : Options{}.memory_bytes);
}

WindowCutter WindowCutter::copy() const {
  WindowCutter other(state_.part_bytes, state_.policy);
  other.state_ = state_;
  other.held_ = held_.copy();
  return other;
}

void WindowCutter::append(ThreadId thread, std::string_view records, const Take& take) {
  const bool may_be_late = thread != ThreadId::none && state_.has_cut;
  const auto moved = may_be_late ? with_late_begins_at(*state_.cut_until, records) : std::nullopt;
  held_.append(thread, moved ? *moved : records);
  if (thread != ThreadId::none) return;
  std::optional<Stamp> watermark;
  for_each_record(records, [&](RecordKind kind, std::string_view body) {
    if (kind == RecordKind::window_stop) state_.stop = decode<WindowStop>(body).time;
    if (kind == RecordKind::window_fact && decode<WindowFact>(body).fact == Fact::imported)
      state_.imported = true;
    if (kind == RecordKind::window_start) state_.cut_until = decode<WindowStart>(body).time;
    if (kind == RecordKind::run_mark) state_.policy = Policy::also_without_watermarks;
    dispatch<ClockPair>(kind, body, [&](const ClockPair& pair) {
      if (pair.clock != ClockId::host) return;
      state_.last_pairs = {state_.last_pairs[1], pair.stamp};
      state_.written_ns = std::max(state_.written_ns, pair.monotonic_ns);
    });
    if (kind == RecordKind::completion_watermark)
      watermark = decode<CompletionWatermark>(body).time;
  });
  if (state_.stop) return;
  // What is carried over is read again each time, so it must not outweigh what is new.
  const std::uint64_t fresh_bytes = held_.size() - carried_bytes_;
  const std::uint64_t most_bytes = 8 * state_.part_bytes;
  // Working in parts has limits, so a saved file of ordinary size stays whole.
  if (state_.policy == Policy::once_long) {
    if (!watermark || fresh_bytes < most_bytes) return;
    state_.policy = Policy::at_watermarks;
    return std::exchange(held_, new_capture())
        .for_each_block([&](ThreadId of, std::string_view block) { append(of, block, take); });
  }
  if (watermark && fresh_bytes >= std::clamp(carried_bytes_, state_.part_bytes, most_bytes))
    return cut(*watermark, false, take);
  // A drain that was held up leaves a long stretch without a watermark, and a reader can wait.
  const std::uint64_t early_cut_bytes =
      state_.reads_file ? std::min(4 * most_bytes, std::uint64_t{64} << 20) : most_bytes;
  // The drain has made a whole round since the pair before the last, so no scope is missing up to
  // there.
  if (state_.policy == Policy::also_without_watermarks && fresh_bytes >= early_cut_bytes)
    cut(state_.last_pairs[0], true, take);
}

void WindowCutter::cut_rest(const Take& take) {
  if (state_.reads_file && state_.stop && !state_.imported) cut(*state_.stop, false, take);
}

void WindowCutter::cut(Stamp time, bool is_early, const Take& take) {
  if (!state_.cut_until || time <= *state_.cut_until) return;
  Capture before = new_capture();
  Capture after = new_capture();
  const std::int64_t horizon_ns = split(held_, time, into(before), into(after));
  held_ = std::move(after);
  carried_bytes_ = held_.size();
  const Stamp start = *std::exchange(state_.cut_until, time);
  state_.has_cut = true;
  constexpr int most_halvings = 8;
  pass_on({std::move(before), time, horizon_ns, is_early}, start, most_halvings, take);
}

// A part has all the work of its launches, so a large one can be halved at any time.
void WindowCutter::pass_on(Part part, Stamp start, int halvings, const Take& take) const {
  const std::uint64_t size = part.records.size();
  if (!state_.reads_file || size <= 4 * state_.part_bytes || halvings == 0 || part.end <= start)
    return take(std::move(part));
  const Stamp middle{std::midpoint(raw(start), raw(part.end))};
  Capture before = new_capture();
  Capture after = new_capture();
  const std::int64_t horizon_ns = split(part.records, middle, into(before), into(after));
  part.records = std::move(after);
  // Definitions go to both halves. If they are most of the part, halving again gains nothing.
  const bool gains = before.size() + part.records.size() < size + size / 2;
  halvings = gains ? halvings - 1 : 0;
  pass_on({std::move(before), middle, horizon_ns, part.is_early, false}, start, halvings, take);
  pass_on(std::move(part), middle, halvings, take);
}

}  // namespace gpuprof::core
