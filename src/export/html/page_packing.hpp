// The page's events as variable-length numbers in base64. page/unpack.js reads them.
#pragma once

#include "export/html/page_rows.hpp"
#include "export/html/page_stacks.hpp"

namespace gpuprof::exporting {

/// The grain is the time within which neighbouring events are merged into one piece. This returns
/// the smallest round grain that leaves at most `most` pieces.
std::int64_t grain_for(const std::vector<std::vector<PageTrack>>& processes, std::size_t most,
                       std::int64_t duration_ns);

class Packer {
 public:
  /// With a `grain` of 0, nothing is merged.
  Packer(Output& out, Progress& progress, PageLabels& labels, PageStacks& stacks,
         std::int64_t grain)
      : out_(out), progress_(progress), labels_(labels), stacks_(stacks), grain_(grain) {}

  /// Call this before a process's rows, since events link only to earlier ones of their process.
  void begin_process(const Timeline& timeline);
  /// These two return how many pieces or points they wrote.
  std::uint64_t write(const std::vector<PageEvent>& row);
  std::uint64_t write(const Series& series);
  void finish();

 private:
  void write(const PageEvent& event, Interval place, std::size_t count, std::int64_t busy_ns,
             bool on_path);
  void number(std::uint64_t value);
  void difference(std::int64_t value, std::int64_t& last);
  void encode(std::size_t bytes);

  Output& out_;
  Progress& progress_;
  PageLabels& labels_;
  PageStacks& stacks_;
  std::int64_t grain_;
  const Timeline* timeline_ = nullptr;
  std::vector<std::int64_t> call_positions_;
  std::vector<std::int64_t> operation_positions_;
  std::vector<std::int64_t> span_positions_;
  std::int64_t position_ = 0;
  std::int64_t last_time_ = 0;
  std::int64_t last_correlation_ = 0;
  std::int64_t last_link_ = 0;
  std::string bytes_;
};

}  // namespace gpuprof::exporting
