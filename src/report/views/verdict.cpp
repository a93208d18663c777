#include "report/views/verdict.hpp"

#include "report/render/grid.hpp"
#include "report/views/cause_tables.hpp"

namespace gpuprof::report {

std::string verdict_on(const critical_path::PathTotals& totals) {
  const std::int64_t time = totals.by_bound[raw(totals.bound)];
  const std::string share = percent_text(time, totals.window_ns) + " of the critical path (" +
                            time_text(time) + " of " + time_text(totals.window_ns) + ").";
  switch (totals.bound) {
    case Bound::host: return "Host-bound: host code, and calls that launch nothing, take " + share;
    case Bound::launch:
      return "Launch-bound: launching kernels, and the gaps around them, take " + share;
    case Bound::copy: return "Copy-bound: copies, with their calls and latencies, take " + share;
    case Bound::kernel: return "Kernel-bound: kernels take " + share;
    default: return "The profile does not say what bounds this run. See the notes below.";
  }
}

}  // namespace gpuprof::report
