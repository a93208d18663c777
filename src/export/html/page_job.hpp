// What the page says about the ranks of a job: who waited in which collective, and for whom.
#pragma once

#include "base/json_writer.hpp"
#include "export/model/model.hpp"

namespace gpuprof::exporting {

/// The first part of a collective's kernel, until the last rank came.
struct CollectiveWait : Interval {
  Index operation;
  std::string awaited;  // such as "rank 1"
};

/// The analysis is of the whole profile, whatever the export's filters choose.
class PageJob {
 public:
  PageJob(const ExportModel& model, const core::Captures& windows);

  // These take a position among the model's processes.

  /// In order of time.
  std::vector<CollectiveWait> waits_of(std::size_t process) const;
  /// The process's own findings, and those of the job if it is the rank that they are about.
  std::vector<Finding> findings_of(std::size_t process) const;
  /// Writes the members "label", "title" and "communication".
  void write_rank(JsonWriter& json, std::size_t process) const;

  /// Writes the member "job", which is null without collectives.
  void write(JsonWriter& json) const;

 private:
  const ExportModel& model_;
  const std::optional<collectives::JobAnalysis>& job_;
  std::vector<std::size_t> ranks_;  // each process's position in the job
};

}  // namespace gpuprof::exporting
