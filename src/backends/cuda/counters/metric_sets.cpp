#include "backends/cuda/counters/metric_catalog.hpp"

#include <algorithm>

#include "core/device/ceilings.hpp"
#include "core/device/metric_names.hpp"

namespace gpuprof::cuda {
namespace {

template <class Wanted>
std::vector<std::string> counters_of(Wanted wanted) {
  std::vector<std::string> names;
  for (const Resource resource : core::resources) {
    if (!wanted(resource)) continue;
    const auto formula = std::ranges::find(core::formulas(), resource, &core::Formula::resource);
    for (const core::Formula::Term& term : formula->terms) names.push_back(term.counter);
  }
  return names;
}

std::vector<std::string> counters_of(Resource only) {
  return counters_of([=](Resource resource) { return resource == only; });
}

std::vector<std::string> slot_counters() {
  using namespace core::metric;
  std::vector<std::string> names{active_cycles, elapsed_cycles, issued,       executed,
                                 active_lanes,  enabled_lanes,  tensor_active};
  for (const char* reason : stall_reasons) names.push_back(stalled(reason));
  return names;
}

}  // namespace

std::vector<MetricSet> metric_sets() {
  const std::string busy = "sm__cycles_active.avg.pct_of_peak_sustained_elapsed";
  const std::string occupancy = "sm__warps_active.avg.pct_of_peak_sustained_active";
  // Blackwell's consumer chips have the second name.
  const std::vector<std::string> read{"dram__bytes_read.sum", "dram__bytes_op_read.sum"};
  const std::vector<std::string> written{"dram__bytes_write.sum", "dram__bytes_op_write.sum"};
  return {
      {"roofline", "FLOPs by precision and bytes by level, for the roofline",
       counters_of([](Resource) { return true; })},
      {"top_down", "Issue slots and stall reasons, for the top-down tree", slot_counters()},
      {"flops", "FLOPs by precision",
       counters_of([](Resource resource) { return !is_memory(resource); })},
      {"memory", "Bytes at DRAM, L2 and L1", counters_of(is_memory)},
      {"utilisation",
       "Achieved occupancy, and how busy the SMs and their schedulers are",
       {occupancy, busy, "smsp__issue_active.avg.pct_of_peak_sustained_active"}},
      {"activity",
       "To sample: DRAM bytes, and how busy the SMs and the tensor cores are",
       {read[0], read[1], written[0], written[1], busy,
        "sm__pipe_tensor_cycles_active_realtime.avg.pct_of_peak_sustained_elapsed"},
       true},
      {"achieved_occupancy", "nvprof's name, here in per cent", {occupancy}},
      {"sm_efficiency", "nvprof's name", {busy}},
      {"ipc", "nvprof's name", {"sm__inst_executed.avg.per_cycle_active"}},
      {"inst_executed", "nvprof's name", {core::metric::executed}},
      {"dram_read_bytes", "nvprof's name", read},
      {"dram_write_bytes", "nvprof's name", written},
      {"flop_count_sp", "nvprof's name; the roofline adds them up", counters_of(Resource::fp32)},
      {"flop_count_dp", "nvprof's name; the roofline adds them up", counters_of(Resource::fp64)},
      {"flop_count_hp", "nvprof's name; the roofline adds them up", counters_of(Resource::fp16)}};
}

}  // namespace gpuprof::cuda
