// What several views say about the ranks of a job.
#pragma once

#include "analysis/collectives/analyse.hpp"
#include "report/render/table.hpp"

namespace gpuprof::report {

using SharedJob = std::shared_ptr<const collectives::JobAnalysis>;

/// Names the straggler, or says why there is none.
std::string straggler_line(const collectives::JobAnalysis& job);
void add_straggler_json(Document& document, const collectives::JobAnalysis& job);

/// The line and the JSON table of the critical path across ranks, if the job has one.
void add_path_across_ranks(Document& document, const SharedJob& job);

}  // namespace gpuprof::report
