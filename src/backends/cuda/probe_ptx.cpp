#include "backends/cuda/ceilings.hpp"

#include <array>
#include <functional>

namespace gpuprof::cuda {
namespace {

using Text = std::string;

Text each(int count, const std::function<Text(const Text&)>& line) {
  Text text;
  for (int index = 0; index < count; ++index) text += line(std::to_string(index));
  return text;
}

/// "{x4, x5, x6, x7}".
Text registers(const char* stem, int first, int count) {
  Text text = "{";
  for (int index = first; index < first + count; ++index)
    text.append(index != first ? ", " : "").append(stem).append(std::to_string(index));
  return text + "}";
}

struct Kernel {
  const char* version;
  const char* target;
  const char* type;  // of the results x0, x1 and so on
  int results;
  Text set_up;
  Text round;
  Text wind_down = {};

  /// The results start from memory, and are stored if the mask is all ones, which it never is. So
  /// the compiler can neither fold nor drop them.
  Text ptx() const {
    const Text t = type;
    return Text(".version ") + version + "\n.target " + target + R"(
.address_size 64
.visible .entry gpuprof_probe(.param .u64 data_in, .param .u32 rounds_in, .param .u32 mask_in) .maxntid )" +
           std::to_string(probe_block) + R"( {
.reg .u64 data;
.reg .u32 rounds, mask;
.reg .pred more, keep;
ld.param.u64 data, [data_in];
cvta.to.global.u64 data, data;
ld.param.u32 rounds, [rounds_in];
ld.param.u32 mask, [mask_in];
.reg .)" + t +
           " x<" + std::to_string(results) + ">;\n" +
           each(results,
                [&](const Text& n) {
                  return "ld.global." + t + " x" + n + ", [data+8*" + n + "];\n";
                }) +
           set_up + "again:\n" + round + R"(sub.u32 rounds, rounds, 1;
setp.ne.u32 more, rounds, 0;
@more bra again;
)" + wind_down +
           "setp.eq.u32 keep, mask, 0xffffffff;\n" +
           each(results,
                [&](const Text& n) {
                  return "@keep st.global." + t + " [data+8*" + n + "], x" + n + ";\n";
                }) +
           "ret;\n}\n";
  }
};

/// Two more values of the type, named a and b. They differ by thread, so that no uniform unit
/// takes the work.
Text operands(const Text& type) {
  return ".reg ." + type + " a, b;\n.reg .u32 lane;\n.reg .u64 own;\nmov.u32 lane, %tid.x;\n" +
         "mad.wide.u32 own, lane, 16, data;\nld.global." + type + " a, [own];\nld.global." + type +
         " b, [own+8];\n";
}

ArithmeticProbe fma_probe(Resource resource, const char* type, const Text& instruction,
                          double lanes) {
  constexpr int chains = 8;
  constexpr int depth = 32;
  const Text step =
      each(chains, [&](const Text& n) { return instruction + " x" + n + ", x" + n + ", a, b;\n"; });
  const Kernel kernel{"6.0",          resource == Resource::fp16 ? "sm_53" : "sm_50",
                      type,           chains,
                      operands(type), each(depth, [&](const Text&) { return Text(step); })};
  return {resource, kernel.ptx(), 2 * lanes * chains * depth * probe_block};
}

/// A warp's matrix instruction, for the capabilities from `first` to `last`.
struct Mma {
  Resource resource;
  std::uint64_t first;
  std::uint64_t last;
  const char* version;
  const char* target;
  const char* form;
  double products;
  int a_registers;
  int b_registers;
  int results;
};

// FP16 results, since GeForce cards add FP32 ones at half the rate.
constexpr std::array<Mma, 8> mmas{{
    {Resource::tensor, 70, 72, "6.4", "sm_70", "m8n8k4.row.col.f16.f16.f16.f16", 4 * 8 * 8 * 4, 2,
     2, 4},
    {Resource::tensor, 75, 75, "6.5", "sm_75", "m16n8k8.row.col.f16.f16.f16.f16", 16 * 8 * 8, 2, 1,
     2},
    {Resource::tensor, 80, 999, "7.0", "sm_80", "m16n8k16.row.col.f16.f16.f16.f16", 16 * 8 * 16, 4,
     2, 2},
    {Resource::tensor_tf32, 80, 999, "7.0", "sm_80", "m16n8k8.row.col.f32.tf32.tf32.f32",
     16 * 8 * 8, 4, 2, 4},
    {Resource::tensor_fp8, 75, 75, "6.5", "sm_75", "m8n8k16.row.col.s32.s8.s8.s32", 8 * 8 * 16, 1,
     1, 2},
    {Resource::tensor_fp8, 80, 999, "7.0", "sm_80", "m16n8k32.row.col.s32.s8.s8.s32", 16 * 8 * 32,
     4, 2, 4},
    {Resource::tensor_fp64, 80, 89, "7.0", "sm_80", "m8n8k4.row.col.f64.f64.f64.f64", 8 * 8 * 4, 1,
     1, 2},
    {Resource::tensor_fp64, 90, 999, "7.8", "sm_90", "m16n8k8.row.col.f64.f64.f64.f64", 16 * 8 * 8,
     4, 2, 4},
}};

ArithmeticProbe mma_probe(const Mma& mma) {
  constexpr int chains = 8;
  constexpr int depth = 4;
  const char* type = mma.resource == Resource::tensor_fp64 ? "f64" : "b32";
  const auto repeated = [](const char* name, int count) {
    return Text("{") + name + each(count - 1, [&](const Text&) { return Text(", ") + name; }) + "}";
  };
  Text step;
  for (int chain = 0; chain < chains; ++chain) {
    const Text sum = registers("x", chain * mma.results, mma.results);
    step.append("mma.sync.aligned.").append(mma.form).append(" ").append(sum).append(", ");
    step.append(repeated("a", mma.a_registers)).append(", ").append(repeated("b", mma.b_registers));
    step.append(", ").append(sum).append(";\n");
  }
  const Kernel kernel{mma.version,    mma.target,
                      type,           chains * mma.results,
                      operands(type), each(depth, [&](const Text&) { return step; })};
  return {mma.resource, kernel.ptx(), 2 * mma.products * chains * depth * probe_block / 32};
}

/// Hopper reaches its peak only with these, which four warps issue together on shared memory.
ArithmeticProbe wgmma_probe(Resource resource, int k, const char* types, const char* flags) {
  constexpr int results = 128;
  constexpr int depth = 8;
  // A descriptor holds an address, the steps between 8 by 8 blocks, and a swizzle of 128 bytes.
  const Text set_up = R"(.shared .align 1024 .b8 tiles[40960];
.reg .u32 address, index;
.reg .u64 a, b;
.reg .pred add;
mov.u32 address, tiles;
mov.u32 index, %tid.x;
mad.lo.u32 index, index, 4, address;
)" + each(40, [](const Text& n) { return "st.shared.u32 [index+1024*" + n + "], 0;\n"; }) +
                      R"(fence.proxy.async.shared::cta;
bar.sync 0;
bfe.u32 address, address, 4, 14;
cvt.u64.u32 a, address;
or.b64 a, a, 0x4000004000010000;
add.u64 b, a, 512;
setp.ne.u32 add, rounds, 0;
)";
  const Text one = "wgmma.mma_async.sync.aligned.m64n256k" + std::to_string(k) + "." + types + " " +
                   registers("x", 0, results) + ", a, b, add, " + flags + ";\n";
  const Kernel kernel{"8.0",
                      "sm_90a",
                      "f32",
                      results,
                      set_up,
                      "wgmma.fence.sync.aligned;\n" +
                          each(depth, [&](const Text&) { return Text(one); }) +
                          "wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 1;\n",
                      "wgmma.wait_group.sync.aligned 0;\n"};
  return {resource, kernel.ptx(), 2.0 * 64 * 256 * k * depth * probe_block / 128};
}

}  // namespace

std::vector<ArithmeticProbe> arithmetic_probes(std::uint64_t capability) {
  std::vector probes{fma_probe(Resource::fp32, "f32", "fma.rn.f32", 1),
                     fma_probe(Resource::fp64, "f64", "fma.rn.f64", 1)};
  if (capability >= 53) probes.push_back(fma_probe(Resource::fp16, "b32", "fma.rn.f16x2", 2));
  for (const Mma& mma : mmas) {
    if (capability >= mma.first && capability <= mma.last) probes.push_back(mma_probe(mma));
  }
  if (capability == 90) {
    probes.push_back(wgmma_probe(Resource::tensor, 16, "f32.f16.f16", "1, 1, 0, 0"));
    probes.push_back(wgmma_probe(Resource::tensor_tf32, 8, "f32.tf32.tf32", "1, 1"));
    probes.push_back(wgmma_probe(Resource::tensor_fp8, 32, "f32.e4m3.e4m3", "1, 1"));
  }
  return probes;
}

std::string reading_probe(bool through_l1) {
  const Text tile = std::to_string(probe_tile_bytes / 16);
  const Text set_up = R"(.reg .u32 index, step, place;
.reg .u64 at;
.reg .b32 v<16>;
mov.u32 step, %ctaid.x;
mov.u32 index, %tid.x;
mad.lo.u32 index, step, )" +
                      tile + ", index;\nmov.u32 step, %nctaid.x;\nmul.lo.u32 step, step, " + tile +
                      ";\n";
  Text round =
      "and.b32 place, index, mask;\nmad.wide.u32 at, place, 16, data;\nadd.u32 index, index, "
      "step;\n";
  for (int load = 0; load < 4; ++load) {
    round.append(through_l1 ? "ld.global.ca.v4.b32 " : "ld.global.cg.v4.b32 ")
        .append(registers("v", 4 * load, 4));
    round.append(", [at+").append(std::to_string(load * probe_tile_bytes / 4)).append("];\n");
  }
  round += each(16, [](const Text& n) { return "xor.b32 x0, x0, v" + n + ";\n"; });
  return Kernel{"6.0", "sm_50", "b32", 1, set_up, round}.ptx();
}

}  // namespace gpuprof::cuda
