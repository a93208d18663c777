// Rules on matrix products. cuBLAS, cuDNN and CUTLASS put the choices that they made in the name.
#include <algorithm>
#include <map>
#include <set>

#include "analysis/advice/evidence.hpp"
#include "analysis/critical_path/what_if.hpp"
#include "base/decimal.hpp"
#include "base/pattern.hpp"

namespace gpuprof::advice {
namespace {

constexpr std::uint64_t full_alignment_bytes = 16;

std::uint64_t element_bytes_of(std::string_view kernel) {
  if (has_any(kernel, {"_i8", "_s8", "_e4m3", "_e5m2"})) return 1;
  if (has_any(kernel, {"f16", "_h1", "_h8"})) return 2;
  return has_any(kernel, {"f64", "_d8", "_d16", "_z8", "_c16"}) ? 8 : 4;
}

/// The width in bytes of the loads of a tensor-core GEMM, if that is less than it could be.
std::optional<std::uint64_t> narrow_alignment_of(std::string_view kernel) {
  const std::size_t at = kernel.find("_align");
  if (at == std::string_view::npos || !has_any(kernel, {"gemm"}) ||
      !has_any(kernel, {"tensor", "wmma"}))
    return std::nullopt;
  std::string_view digits = kernel.substr(at + std::string_view("_align").size());
  if (digits.starts_with('a')) digits.remove_prefix(1);  // of the operand A
  const std::uint64_t elements =
      parse_unsigned(digits.substr(0, digits.find_first_not_of("0123456789"))).value_or(0);
  if (elements == 0 || elements >= full_alignment_bytes / element_bytes_of(kernel))
    return std::nullopt;
  return elements * element_bytes_of(kernel);
}

bool is_on_fp32_cores(std::string_view kernel) {
  return has_any(kernel, {"_sgemm_", "_scudnn_", "convolve_sgemm"}) ||
         (has_any(kernel, {"gemm"}) && has_any(kernel, {"_ffma", "_simt_s", "_simt_h"}));
}

/// Not every capture has the compute capability, so this goes by the product's name.
bool has_tensor_cores(const Device& device) {
  return device.backend == "cuda" &&
         has_any(device.name, {"V100",  "TITAN V", "T4",   "RTX",  " A1",  " A2",  " A3",
                               " A4",   " A8",     " L4",  " L2",  " H1",  " H2",  " H8",
                               "GH200", "B100",    "B200", "B300", "GB10", "Orin", "Thor"}) &&
         !has_any(device.name, {"T400"});
}

/// The shapes that PyTorch gave for the operator that launched this, as a sentence.
std::string shapes_text(const analysis::Timeline& timeline, const DeviceOperation& operation,
                        std::uint64_t multiple) {
  const analysis::Span& span = timeline.spans[operation.span];
  const std::string detail = timeline.detail_of(span);
  const std::size_t start = detail.find("sizes = [[");
  if (start == std::string::npos) return {};
  std::string_view shapes = std::string_view(detail).substr(detail.find('[', start));
  shapes = shapes.substr(0, shapes.find("]]") + 2);
  std::string text = " Its operator, " + timeline.names[timeline.paths[span.path].name] +
                     ", has the shapes " + std::string(shapes);
  for (std::size_t at = 0;
       (at = shapes.find_first_of("123456789", at)) != std::string_view::npos;) {
    const std::string_view size =
        shapes.substr(at, shapes.find_first_not_of("0123456789", at) - at);
    at += size.size();
    if (const std::uint64_t value = parse_unsigned(size).value_or(0);
        value > multiple && value % multiple != 0)
      return text + ", where " + std::string(size) + " is not a multiple of " +
             std::to_string(multiple) + ".";
  }
  return text + ".";
}

/// The launches with one problem.
struct Gemms {
  std::uint64_t launches = 0;
  std::int64_t total_ns = 0;
  std::int64_t stake_ns = 0;
  std::set<Index> names;
  std::map<Index, double> saved_shares;  // by launch configuration
  const DeviceOperation* longest = nullptr;
  std::int64_t longest_ns = -1;

  void add(const counters::Launched& launched, const DeviceOperation& operation,
           std::int64_t critical_ns, double saved_share) {
    const std::int64_t time = launched.time_of(operation).second;
    ++launches;
    total_ns = analysis::saturating_add(total_ns, time);
    stake_ns = analysis::saturating_add(stake_ns, part_of(critical_ns, saved_share));
    saved_shares[operation.config] = saved_share;
    names.insert(launched.name_of(operation));
    if (time > longest_ns) std::tie(longest, longest_ns) = std::pair(&operation, time);
  }

  /// A sentence, if something else would soon take these products' place on the critical path.
  std::string next_limit(const Evidence* evidence) const {
    if (evidence == nullptr) return {};
    critical_path::Changes faster{std::vector<double>(evidence->timeline.configs.size(), 1)};
    for (const auto& [config, share] : saved_shares) faster.config_scale[config] = 1 - share;
    const std::int64_t gain_ns =
        evidence->selection.length() -
        critical_path::WhatIfModel(evidence->graph, evidence->selection).predict(faster);
    if (gain_ns >= stake_ns / 2) return {};
    return " By itself, the fix would shorten this traced run by only " + time_text(gain_ns) +
           ", because the host or other work would then be the limit.";
  }

  Finding finding(const counters::Launched& launched, const char* code, const char* title,
                  std::int64_t all_ns) const {
    const analysis::Timeline& timeline = launched.timeline;
    const std::string& name = timeline.names[launched.name_of(*longest)];
    const std::string others = names.size() > 1
                                   ? " and " + counted(names.size() - 1, "other kernel") + " take "
                                   : " takes ";
    return {code,
            title,
            stake_ns,
            launches,
            name,
            timeline.path_names(timeline.spans[longest->span].path),
            short_name(name) + others + time_text(total_ns) + ", " +
                percent_text(total_ns, all_ns) + " of the kernels' time, in " +
                counted(launches, "launch", "launches") + "."};
  }
};

}  // namespace

void check_gemms(const counters::Launched& launched, const Evidence* evidence,
                 const Dialect& dialect, std::vector<Finding>& findings) {
  // A shorter product is mostly its launch, whichever kernel runs it.
  constexpr std::int64_t shortest_ns = 20'000;
  const analysis::Timeline& timeline = launched.timeline;
  std::vector<std::pair<std::optional<std::uint64_t>, bool>> by_config;
  for (const analysis::LaunchConfig& config : timeline.configs)
    by_config.emplace_back(narrow_alignment_of(timeline.names[config.name]),
                           is_on_fp32_cores(timeline.names[config.name]));

  Gemms misaligned;
  Gemms on_fp32_cores;
  std::int64_t all_ns = 0;
  launched.for_each([&](const DeviceOperation& operation) {
    const std::int64_t time = launched.time_of(operation).second;
    all_ns = analysis::saturating_add(all_ns, time);
    if (time < shortest_ns) return;
    const std::int64_t critical_ns =
        evidence != nullptr ? evidence->running_ns[&operation - timeline.operations.data()] : time;
    // docs/why-slow.md gives the source of these shares.
    if (const auto [bytes, fp32] = by_config[operation.config]; bytes) {
      misaligned.add(launched, operation, critical_ns,
                     *bytes <= 2   ? 0.85
                     : *bytes == 4 ? 0.7
                                   : 0.4);
    } else if (fp32 && has_tensor_cores(timeline.devices[launched.device_of(operation)])) {
      on_fp32_cores.add(launched, operation, critical_ns, 0.8);
    }
  });

  const std::int64_t least_ns =
      std::max<std::int64_t>(evidence != nullptr ? evidence->least_stake_ns : all_ns / 20, 1);
  if (misaligned.stake_ns >= least_ns) {
    Finding& finding = findings.emplace_back(misaligned.finding(
        launched, "misaligned_gemm", "Matrix products with misaligned sizes", all_ns));
    const std::uint64_t multiple =
        full_alignment_bytes / element_bytes_of(timeline.name_of(*misaligned.longest));
    finding.evidence +=
        " The library chooses such a slow kernel when a matrix's rows do not start on 16-byte "
        "boundaries." +
        shapes_text(timeline, *misaligned.longest, multiple) + misaligned.next_limit(evidence);
    finding.fix =
        "Pad each size to a multiple of " + std::to_string(multiple) + ", or better 64" +
        dialect.word(
            {.any = ", including the leading dimensions, and align the matrices to 16 bytes.",
             .pytorch = ". Look at the vocabulary, the number of classes and the sequence length "
                        "first. emit_nvtx(record_shapes=True) or torch.profiler's record_shapes "
                        "shows the shapes.",
             .jax =
                 ". Look at the vocabulary, the number of classes and the sequence length first."});
  }
  if (on_fp32_cores.stake_ns >= least_ns) {
    Finding& finding = findings.emplace_back(
        on_fp32_cores.finding(launched, "tensor_cores_unused",
                              "Matrix products that leave the tensor cores idle", all_ns));
    finding.evidence += " That is FP32 arithmetic on the ordinary cores of " +
                        timeline.devices[launched.device_of(*on_fp32_cores.longest)].name +
                        ", which has tensor cores." + on_fp32_cores.next_limit(evidence);
    finding.fix = "If the results need no more than 10 bits of each input's mantissa, " +
                  dialect.word({.any = "use FP16 or BF16 inputs or, from Ampere on, "
                                       "CUBLAS_TF32_TENSOR_OP_MATH in cublasSetMathMode.",
                                .pytorch = "use torch.autocast or, from Ampere on, "
                                           "torch.set_float32_matmul_precision(\"high\").",
                                .jax = "use bfloat16 or, from Ampere on, "
                                       "jax.default_matmul_precision(\"tensorfloat32\")."});
  }
}

}  // namespace gpuprof::advice
