#include "analysis/aggregate/distribution.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "analysis/timeline/arithmetic.hpp"
#include "core/capture/codec.hpp"

namespace gpuprof::analysis {
namespace {

std::int64_t middle_of_its_bucket(std::int64_t value) {
  constexpr int kept_bits = 9;
  const int dropped =
      static_cast<int>(std::bit_width(static_cast<std::uint64_t>(value))) - kept_bits;
  return dropped <= 0 ? value : (value >> dropped << dropped) + (std::int64_t{1} << (dropped - 1));
}

using Counts = std::vector<std::pair<std::int64_t, std::uint64_t>>;

/// Each value with how often it occurs, in order. Most durations lie near the least, and those are
/// counted in a table, which is linear.
Counts counts_of(std::vector<std::int64_t> samples) {
  const std::int64_t least = std::ranges::min(samples);
  std::vector<std::uint32_t> near(std::min<std::size_t>(2 * samples.size(), std::size_t{1} << 18));
  std::erase_if(samples, [&](std::int64_t sample) {
    const auto distance = static_cast<std::uint64_t>(sample - least);
    if (distance < near.size()) ++near[distance];
    return distance < near.size();
  });
  Counts counts;
  for (std::size_t distance = 0; distance < near.size(); ++distance) {
    if (near[distance] != 0)
      counts.emplace_back(least + static_cast<std::int64_t>(distance), near[distance]);
  }
  std::ranges::sort(samples);
  for (const std::int64_t sample : samples) {
    if (counts.back().first != sample) counts.emplace_back(sample, 0);
    ++counts.back().second;
  }
  return counts;
}

}  // namespace

Distribution::Distribution(std::vector<std::int64_t> samples) : count_(samples.size()) {
  if (samples.empty()) return;
  for (const std::int64_t sample : samples) total_ = saturating_add(total_, sample);
  counts_ = counts_of(std::move(samples));
  min_ = counts_.front().first;
  max_ = counts_.back().first;
  sorted_ = counts_.size();
  const double mean = static_cast<double>(total_) / static_cast<double>(count_);
  for (const auto& [value, times] : counts_) {
    const double distance = static_cast<double>(value) - mean;
    squares_ += distance * distance * static_cast<double>(times);
  }
}

void Distribution::merge(const Distribution& other) {
  if (other.count_ == 0) return;
  if (count_ == 0) {
    *this = other;
    return;
  }
  const auto ours = static_cast<double>(count_);
  const auto theirs = static_cast<double>(other.count_);
  const double apart =
      static_cast<double>(total_) / ours - static_cast<double>(other.total_) / theirs;
  squares_ += other.squares_ + apart * apart * ours * theirs / (ours + theirs);
  count_ = saturating_add(count_, other.count_);
  total_ = saturating_add(total_, other.total_);
  min_ = std::min(min_, other.min_);
  max_ = std::max(max_, other.max_);
  rounded_ = rounded_ || other.rounded_;
  counts_.insert(counts_.end(), other.counts_.begin(), other.counts_.end());
}

void Distribution::compact() {
  if (sorted_ == counts_.size()) return;
  if (rounded_) {
    for (auto& entry : counts_) entry.first = middle_of_its_bucket(entry.first);
  }
  const auto rest = counts_.begin() + static_cast<std::ptrdiff_t>(sorted_);
  const auto by_value = [](const auto& a, const auto& b) { return a.first < b.first; };
  std::sort(rest, counts_.end(), by_value);
  std::inplace_merge(counts_.begin(), rest, counts_.end(), by_value);
  auto last = counts_.begin();
  for (auto next = last + 1; next != counts_.end(); ++next) {
    if (next->first == last->first) {
      last->second = saturating_add(last->second, next->second);
    } else {
      *++last = *next;
    }
  }
  counts_.erase(last + 1, counts_.end());
  sorted_ = counts_.size();
}

void Distribution::add_within_limit(std::vector<std::int64_t> samples) {
  merge(Distribution(std::move(samples)));
  compact();
  if (distinct_values() > std::size_t{1} << 20) round();
}

void Distribution::round() {
  if (std::exchange(rounded_, true)) return;
  sorted_ = 0;
  compact();
  counts_.shrink_to_fit();
}

/// Linear between the closest ranks, as in NumPy and R by default; halves round up.
std::int64_t Distribution::percentile(std::uint64_t percent) const {
  const std::uint64_t last = count_ - 1;
  std::uint64_t rank = last / 100 * percent + last % 100 * percent / 100;
  const auto hundredths = static_cast<std::int64_t>(last % 100 * percent % 100);
  auto entry = counts_.begin();
  for (; rank >= entry->second && entry + 1 != counts_.end(); ++entry) rank -= entry->second;
  const bool next_differs = rank + 1 == entry->second && entry + 1 != counts_.end();
  const std::int64_t step = next_differs ? (entry + 1)->first - entry->first : 0;
  return std::clamp(entry->first + step / 100 * hundredths + (step % 100 * hundredths + 50) / 100,
                    min_, max_);
}

std::optional<Durations> Distribution::describe() const {
  if (count_ == 0) return std::nullopt;
  Durations result{
      .count = count_,
      .total_ns = total_,
      .min_ns = min_,
      .max_ns = max_,
      .mean_ns = static_cast<std::int64_t>(static_cast<std::uint64_t>(total_) / count_),
      .median_ns = percentile(50),
      .p25_ns = percentile(25),
      .p75_ns = percentile(75),
      .p90_ns = percentile(90),
      .p95_ns = percentile(95),
      .p99_ns = percentile(99)};
  if (count_ > 1) {
    result.stddev_ns = std::llround(std::min(std::sqrt(squares_ / static_cast<double>(count_ - 1)),
                                             static_cast<double>(time_limit)));
  }
  return result;
}

std::string Distribution::encode() const {
  if (count_ == 0) return {};
  std::string bytes(10 * (5 + 2 * counts_.size()), 0);
  core::FieldWriter out(bytes.data());
  for (const std::int64_t figure : {total_, min_, max_}) out.put(figure);
  out.put(std::bit_cast<std::uint64_t>(squares_));
  out.put(rounded_);
  std::int64_t previous = 0;
  for (const auto& [value, times] : counts_) {
    out.put(static_cast<std::uint64_t>(value - std::exchange(previous, value)));
    out.put(times);
  }
  bytes.resize(static_cast<std::size_t>(out.position() - bytes.data()));
  return bytes;
}

Distribution Distribution::decode(std::string_view bytes) {
  core::FieldReader in(bytes);
  const auto next = [&]<class T>(T value) { return in.get(value), value; };
  Distribution result;
  result.total_ = std::max<std::int64_t>(next(std::int64_t{}), 0);
  result.min_ = std::clamp<std::int64_t>(next(std::int64_t{}), 0, time_limit);
  result.max_ = std::clamp(next(std::int64_t{}), result.min_, time_limit);
  const auto squares = std::bit_cast<double>(next(std::uint64_t{}));
  result.squares_ = squares >= 0 ? squares : 0;
  result.rounded_ = next(false);
  for (std::int64_t value = 0; !in.rest().empty();) {
    value += static_cast<std::int64_t>(
        std::min<std::uint64_t>(next(std::uint64_t{}), time_limit - value));
    if (const std::uint64_t times = next(std::uint64_t{})) {
      result.counts_.emplace_back(value, times);
      result.count_ = saturating_add(result.count_, times);
    }
  }
  result.sorted_ = result.counts_.size();
  return result;
}

}  // namespace gpuprof::analysis
