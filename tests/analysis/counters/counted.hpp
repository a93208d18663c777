// Windows with chosen counters, declared work and ceilings.
#pragma once

#include <cmath>

#include "core/device/metric_names.hpp"
#include "support/catch.hpp"

#include "support/made_up.hpp"

namespace test {

using gpuprof::Resource;
using Values = std::map<std::string, double>;

inline bool is_near(std::optional<double> value, double expected) {
  return value && std::abs(*value - expected) <= 1e-9 * std::max(std::abs(expected), 1e-3);
}

/// Its device does 1000 FP32 FLOPs in a nanosecond, and moves 100, 400 and 2000 bytes at DRAM, L2
/// and L1. Each launch's call takes 10 ns of the host's time.
class CountedWindow : public MadeUpWindow {
 public:
  explicit CountedWindow(std::string_view device = "Toy") {
    if (device.starts_with("gfx")) add(core::SourceDef{source, "rocm", "HIP"});
    add(core::DeviceDef{.source = source,
                        .name = device,
                        .driver = "driver",
                        .ceilings = {{Resource::fp32, {}, 1e12, 2e12},
                                     {Resource::tensor, {}, 16e12},
                                     {Resource::dram, {}, 1e11},
                                     {Resource::l2, {}, 4e11},
                                     {Resource::l1, {}, 2e12}}});
  }

  void open(std::string_view name) { begin(name, now_ += 10); }
  void close() { end(now_ += 10); }
  void declare(double flops, double bytes, Resource precision = Resource::fp32) {
    add(core::ScopeWork{flops, bytes, precision, core::Stamp{now_}});
  }

  /// It runs after the earlier ones, less `overlap`.
  void launch(std::string_view name, std::int64_t length, std::int64_t overlap = 0,
              gpuprof::Timing timing = gpuprof::Timing::kept) {
    call("cudaLaunchKernel", ++launches_, now_ + 1, 8);
    device_now_ = std::max(device_now_ - overlap, now_ += 10);
    kernel(name, launches_, device_now_, length, overlap != 0 ? 8 : 7, timing);
    device_now_ += length;
  }

  /// As the CUDA backend writes one.
  void replay(std::string_view name, double length, Values values) {
    launch(name, 0, 0, gpuprof::Timing::invalid);
    values[core::metric::duration] = length;
    for (const auto& [metric, value] : values)
      add(core::Counter{string(metric), value, source, core::Correlation{launches_}});
  }

  /// As an importer does.
  void import(std::string_view name, std::int64_t length, const Values& values) {
    launch(name, length);
    for (const auto& [metric, value] : values) add(core::Counter{string(metric), value});
  }

  gpuprof::Profile finish() { return stop(now_ + 10); }

 private:
  std::int64_t now_ = 0;
  std::int64_t device_now_ = 0;
  std::uint64_t launches_ = 0;
};

/// All that the set roofline gives on Hopper.
inline Values roofline_counters(double ffma, double dram, double l2, double l1, double tensor = 0) {
  Values values{{"dram__bytes.sum", dram},
                {"lts__t_sectors_srcunit_tex.sum", l2 / 32},
                {"l1tex__t_bytes.sum", l1},
                {"sm__ops_path_tensor_src_fp16.sum", tensor}};
  for (const char* operation :
       {"fadd", "fmul", "ffma", "dadd", "dmul", "dfma", "hadd", "hmul", "hfma"})
    values[std::string("smsp__sass_thread_inst_executed_op_") + operation + "_pred_on.sum"] = 0;
  values["smsp__sass_thread_inst_executed_op_ffma_pred_on.sum"] = ffma;
  return values;
}

/// Of 1000 slots. `lanes` is how many of a warp's threads run an instruction.
inline Values slot_counters(double issued, double lanes, const Values& stalls) {
  namespace metric = core::metric;
  Values values{{metric::active_cycles, 1000},
                {metric::elapsed_cycles, 1250},
                {metric::issued, issued},
                {metric::executed, issued},
                {metric::active_lanes, issued * lanes},
                {metric::enabled_lanes, issued * lanes}};
  for (const char* reason : metric::stall_reasons) values[metric::stalled(reason)] = 0;
  for (const auto& [reason, warps] : stalls) values[metric::stalled(reason)] = warps;
  return values;
}

}  // namespace test
