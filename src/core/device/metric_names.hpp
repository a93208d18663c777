// The counters that the analyses understand. The named metric sets are built from these lists.
#pragma once

#include <gpuprof/events.hpp>

#include <array>
#include <string>
#include <vector>

namespace gpuprof::core {

/// A resource's amount as a weighted sum of counters. It needs every term that is not optional, and
/// at least one.
struct Formula {
  struct Term {
    std::string counter;
    double weight = 1;
    bool optional = false;  // only some chips have it
  };

  Resource resource{};
  std::vector<Term> terms;
  /// If not empty, it holds only for the devices with one of these in their name.
  std::vector<std::string> devices = {};
};

/// Analysis uses a resource's first formula that it can evaluate. Recording collects the first one.
const std::vector<Formula>& formulas();

bool holds_for(const Formula& formula, const Device& device);

/// Whether counters can measure the resource. AMD's caches have formulas only for some chips.
bool can_be_counted(Resource resource, const Device& device);

namespace metric {
inline constexpr const char* duration = "gpu__time_duration.sum";
inline constexpr const char* active_cycles = "smsp__cycles_active.sum";
inline constexpr const char* elapsed_cycles = "smsp__cycles_elapsed.sum";
inline constexpr const char* issued = "smsp__inst_issued.sum";
inline constexpr const char* executed = "smsp__inst_executed.sum";
inline constexpr const char* active_lanes = "smsp__thread_inst_executed.sum";
inline constexpr const char* enabled_lanes = "smsp__thread_inst_executed_pred_on.sum";
inline constexpr const char* tensor_active =
    "smsp__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_active";

/// Not every chip has every one.
inline constexpr std::array stall_reasons{"no_instruction",
                                          "branch_resolving",
                                          "barrier",
                                          "membar",
                                          "sleeping",
                                          "dispatch_stall",
                                          "misc",
                                          "long_scoreboard",
                                          "short_scoreboard",
                                          "lg_throttle",
                                          "mio_throttle",
                                          "tex_throttle",
                                          "imc_miss",
                                          "drain",
                                          "math_pipe_throttle",
                                          "wait",
                                          "gmma"};

inline std::string stalled(std::string_view reason) {
  return std::string("smsp__warps_issue_stalled_").append(reason).append(".sum");
}
}  // namespace metric

/// Whether a counter's values can be summed over launches. Those of a rate or a share cannot.
bool adds_up(std::string_view counter);

}  // namespace gpuprof::core
