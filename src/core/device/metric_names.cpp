#include "core/device/metric_names.hpp"

#include <algorithm>

#include "core/device/vendor_facts.hpp"

namespace gpuprof::core {
namespace {

using Terms = std::vector<Formula::Term>;

/// `letter` is f, d or h. Half-precision instructions work on pairs, as Blackwell's FP32 ones can.
Terms nvidia_flops(const std::string& unit, char letter) {
  Terms terms;
  const double width = letter == 'h' ? 2 : 1;
  for (const auto& [operation, flops] : {std::pair("add", 1), {"mul", 1}, {"fma", 2}}) {
    const std::string stem = unit + "__sass_thread_inst_executed_op_" + letter + operation;
    terms.push_back({stem + "_pred_on.sum", width * flops});
    if (letter == 'f') terms.push_back({stem + "2_pred_on.sum", 2.0 * flops, true});
  }
  return terms;
}

/// No chip has two of these counters that count the same operations.
Terms nvidia_tensor(std::initializer_list<const char*> types) {
  Terms terms;
  for (const char* type : types)
    terms.push_back({std::string("sm__ops_path_tensor_src_") + type + ".sum", 1, true});
  return terms;
}

/// These count the instructions of wavefronts of 64, whichever of their lanes are active.
Terms amd_flops(const std::string& type) {
  return {{"SQ_INSTS_VALU_ADD_" + type, 64},
          {"SQ_INSTS_VALU_MUL_" + type, 64},
          {"SQ_INSTS_VALU_FMA_" + type, 128},
          {"SQ_INSTS_VALU_TRANS_" + type, 64, true}};
}

Terms amd_matrix(std::initializer_list<const char*> types) {
  Terms terms;
  for (const char* type : types)
    terms.push_back({std::string("SQ_INSTS_VALU_MFMA_MOPS_") + type, 512, true});
  return terms;
}

std::vector<Formula> make_formulas() {
  using enum Resource;
  // Later chips have requests of several sizes.
  const std::vector<std::string> lines_of_64{"gfx908", "gfx90a", "MI100", "MI210", "MI250"};
  return {{fp32, nvidia_flops("smsp", 'f')},
          {fp64, nvidia_flops("smsp", 'd')},
          {fp16, nvidia_flops("smsp", 'h')},
          {tensor, nvidia_tensor({"fp16", "fp16_dst_fp16", "fp16_dst_fp32", "bf16_dst_fp32",
                                  "fp16_bf16_tf32_dst_fp32"})},
          {tensor_tf32, nvidia_tensor({"tf32_dst_fp32"})},
          {tensor_fp8, nvidia_tensor({"int8", "fp8", "fp8_dst_fp16", "fp8_dst_fp32",
                                      "fp4_fp6_fp8_dst_fp16", "fp4_fp6_fp8_dst_fp32"})},
          {tensor_fp64, nvidia_tensor({"fp64"})},
          {dram, {{"dram__bytes.sum"}}},
          // Counts only the SMs' requests, as the ceiling does. lts__t_bytes would also count the
          // traffic between the two halves of the cache.
          {l2, {{"lts__t_sectors_srcunit_tex.sum", 32}}},
          {l1, {{"l1tex__t_bytes.sum"}}},

          {fp32, nvidia_flops("sm", 'f')},
          {fp64, nvidia_flops("sm", 'd')},
          {fp16, nvidia_flops("sm", 'h')},
          {dram, {{"dram__bytes_read.sum"}, {"dram__bytes_write.sum"}}},
          {l2, {{"lts__t_bytes.sum"}}},

          {fp32, amd_flops("F32")},
          {fp64, amd_flops("F64")},
          {fp16, amd_flops("F16")},
          {tensor, amd_matrix({"F16", "BF16"})},
          {tensor_tf32, amd_matrix({"F32", "XF32"})},
          {tensor_fp8, amd_matrix({"I8", "F8"})},
          {tensor_fp64, amd_matrix({"F64"})},
          {dram, {{"FETCH_SIZE", 1024}, {"WRITE_SIZE", 1024}}},
          {dram, {{"FetchSize", 1024}, {"WriteSize", 1024}}},
          {l2,
           {{"TCP_TCC_READ_REQ_sum", 64},
            {"TCP_TCC_WRITE_REQ_sum", 64},
            {"TCP_TCC_ATOMIC_WITH_RET_REQ_sum", 64, true},
            {"TCP_TCC_ATOMIC_WITHOUT_RET_REQ_sum", 64, true}},
           lines_of_64},
          {l1, {{"TCP_TOTAL_CACHE_ACCESSES_sum", 64}}, lines_of_64}};
}

}  // namespace

const std::vector<Formula>& formulas() {
  // Never destroyed: reports are also made while the process exits.
  static const auto* const all = new std::vector<Formula>(make_formulas());
  return *all;
}

bool holds_for(const Formula& formula, const Device& device) {
  return formula.devices.empty() || std::ranges::any_of(formula.devices, [&](const auto& part) {
           return device.name.find(part) != std::string::npos;
         });
}

bool can_be_counted(Resource resource, const Device& device) {
  if (device.backend != hip_api.backend || (resource != Resource::l1 && resource != Resource::l2))
    return true;
  return std::ranges::any_of(formulas(), [&](const Formula& formula) {
    return formula.resource == resource && !formula.devices.empty() && holds_for(formula, device);
  });
}

bool adds_up(std::string_view counter) {
  constexpr std::array counts{"FetchSize", "WriteSize", "Wavefronts", "MemWrites32B"};
  if (counter.ends_with(".sum") || counter.ends_with("_sum") ||
      std::ranges::count(counts, counter) != 0)
    return true;
  // AMD's raw counters are in capitals, but so are a few of its derived rates.
  const auto is_lower = [](char letter) { return letter >= 'a' && letter <= 'z'; };
  const auto has = [&](std::string_view word) {
    return counter.find(word) != std::string_view::npos;
  };
  return std::ranges::none_of(counter, is_lower) &&
         std::ranges::none_of(std::array{"UTIL", "OCCUPANCY", "LATENCY", "BANDWIDTH"}, has);
}

}  // namespace gpuprof::core
