#pragma once

#include <gpuprof/statistics.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuprof::analysis {

/// A histogram of durations, with a count for each distinct value.
class Distribution {
 public:
  Distribution() = default;
  explicit Distribution(std::vector<std::int64_t> samples);

  /// Call compact after the last merge. It sorts the values and combines equal ones.
  void merge(const Distribution& other);
  void compact();

  /// Merges and compacts, and rounds once there are a million distinct values.
  void add_within_limit(std::vector<std::int64_t> samples);

  /// Keeps nine significant bits of each value, which moves a percentile by at most 0.2%. The
  /// count, total, extremes and deviation stay exact.
  void round();
  bool rounded() const { return rounded_; }
  std::size_t distinct_values() const { return counts_.size(); }

  /// Empty for no samples.
  std::optional<Durations> describe() const;

  std::string encode() const;
  /// Accepts any bytes.
  static Distribution decode(std::string_view bytes);

 private:
  std::int64_t percentile(std::uint64_t percent) const;

  std::vector<std::pair<std::int64_t, std::uint64_t>> counts_;
  std::size_t sorted_ = 0;  // the length of the part that is in order
  std::uint64_t count_ = 0;
  std::int64_t total_ = 0;
  std::int64_t min_ = 0;
  std::int64_t max_ = 0;
  double squares_ = 0;  // of the distances from the mean
  bool rounded_ = false;
};

}  // namespace gpuprof::analysis
