// What gpuprof declares of HIP and HSA, against the headers of one ROCm version.
#include "backends/rocm/hsa/abi.hpp"
#include "backends/rocm/layout.hpp"
#include "support/catch.hpp"

#define AMD_INTERNAL_BUILD
#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>
#include <hsa/amd_hsa_signal.h>
#include <hsa/hsa_api_trace.h>

namespace ours = gpuprof::rocm::hsa;

namespace {

template <class T>
constexpr bool is_one_word = sizeof(std::array<T, 1>) <= 8 && !std::is_floating_point_v<T>;

template <class Result, class... Args>
void check_signature(Result (*)(Args...), std::size_t arguments, bool returns_status) {
  CHECK(sizeof...(Args) == arguments);
  CHECK(arguments <= ours::max_arguments);
  CHECK((is_one_word<Args> && ...));
  CHECK(std::is_same_v<Result, hsa_status_t> == returns_status);
}

}  // namespace

TEST_CASE("HIP's headers give the known layout") {
  const gpuprof::rocm::Layout measured = gpuprof::rocm::measured_layout().value();
  const gpuprof::rocm::Layout known = layout_for(measured.version, {}).value();
  CHECK(std::tuple(measured.api_bytes, measured.registers, measured.static_shared) ==
        std::tuple(known.api_bytes, known.registers, known.static_shared));
  CHECK(measured.calls.size() + (HIP_VERSION_MAJOR == 7 ? 0 : 8) == known.calls.size());
  for (const auto& [name, call] : measured.calls) {
    CAPTURE(name);
    CHECK(call.offsets == known.calls.at(name).offsets);
  }
#if HIP_VERSION_MAJOR == 7
  using gpuprof::rocm::Argument;
#define IN_BOTH(argument, of_runtime, of_driver)                                                 \
  CHECK(offset_in_launch_config(Argument::argument) == offsetof(hipLaunchConfig_t, of_runtime)); \
  CHECK(offset_in_launch_config(Argument::argument) == offsetof(HIP_LAUNCH_CONFIG, of_driver))
  IN_BOTH(grid, gridDim, gridDimX);
  IN_BOTH(block, blockDim, blockDimX);
  IN_BOTH(shared, dynamicSmemBytes, sharedMemBytes);
  IN_BOTH(stream, stream, hStream);
#endif
}

TEST_CASE("each function of HSA's tables has the known place and signature") {
  std::size_t found = 0;
#define IN_TABLE(Table, first, name, arguments, returns_status)                                 \
  [&]<class T>(T*) {                                                                            \
    if constexpr (requires { &T::name##_fn; }) {                                                \
      CAPTURE(#name);                                                                           \
      CHECK(offsetof(T, name##_fn) == sizeof(ours::TableVersion) + 8 * (ours::name - (first))); \
      check_signature(decltype(T::name##_fn){}, arguments, returns_status);                     \
      ++found;                                                                                  \
    }                                                                                           \
  }(static_cast<Table*>(nullptr));  // NOLINT(bugprone-macro-parentheses)
#define CORE(...) IN_TABLE(CoreApiTable, 0, __VA_ARGS__)
#define AMD(...) IN_TABLE(AmdExtTable, ours::first_amd_function, __VA_ARGS__)
#include "backends/rocm/hsa/functions.inc"
  CHECK(2 * sizeof(ours::TableVersion) + 8 * found == sizeof(CoreApiTable) + sizeof(AmdExtTable));
  CHECK(ours::function_table_version == HSA_CORE_API_TABLE_MAJOR_VERSION);
  CHECK(ours::function_table_version == HSA_AMD_EXT_API_TABLE_MAJOR_VERSION);
}

TEST_CASE("HSA's structures and keys are the known ones") {
#define SAME_PLACE(Ours, mine, Theirs, theirs) \
  CHECK(offsetof(ours::Ours, mine) == offsetof(Theirs, theirs))
  SAME_PLACE(RootTable, core, HsaApiTable, core_);
  SAME_PLACE(RootTable, amd, HsaApiTable, amd_ext_);
  SAME_PLACE(Queue, ring, hsa_queue_t, base_address);
  SAME_PLACE(Queue, doorbell, hsa_queue_t, doorbell_signal);
  SAME_PLACE(Queue, size, hsa_queue_t, size);
  SAME_PLACE(Packet, group, hsa_kernel_dispatch_packet_t, workgroup_size_x);
  SAME_PLACE(Packet, items, hsa_kernel_dispatch_packet_t, grid_size_x);
  SAME_PLACE(Packet, shared_bytes, hsa_kernel_dispatch_packet_t, group_segment_size);
  SAME_PLACE(Packet, kernel, hsa_kernel_dispatch_packet_t, kernel_object);
  SAME_PLACE(Packet, signal, hsa_kernel_dispatch_packet_t, completion_signal);
  SAME_PLACE(Packet, signal, hsa_barrier_and_packet_t, completion_signal);
  SAME_PLACE(Packet, signal, hsa_agent_dispatch_packet_t, completion_signal);
  SAME_PLACE(Packet, signal, hsa_amd_barrier_value_packet_t, completion_signal);
  SAME_PLACE(Packet, setup, hsa_amd_vendor_packet_header_t, AmdFormat);
  SAME_PLACE(BarrierPacket, awaited, hsa_barrier_and_packet_t, dep_signal);
  SAME_PLACE(SignalState, value, amd_signal_t, value);
  SAME_PLACE(SignalState, end_ticks, amd_signal_t, end_ts);
  SAME_PLACE(PointerInfo, owner, hsa_amd_pointer_info_t, agentOwner);
  CHECK(sizeof(ours::Packet) == sizeof(hsa_kernel_dispatch_packet_t));

  for (const auto& [mine, theirs] : std::initializer_list<std::pair<int, int>>{
           {ours::vendor_packet, HSA_PACKET_TYPE_VENDOR_SPECIFIC},
           {ours::invalid_packet, HSA_PACKET_TYPE_INVALID},
           {ours::kernel_packet, HSA_PACKET_TYPE_KERNEL_DISPATCH},
           {ours::barrier_and_packet, HSA_PACKET_TYPE_BARRIER_AND},
           {ours::agent_packet, HSA_PACKET_TYPE_AGENT_DISPATCH},
           {ours::barrier_or_packet, HSA_PACKET_TYPE_BARRIER_OR},
           {ours::barrier_value_format, HSA_AMD_PACKET_TYPE_BARRIER_VALUE},
           {ours::gpu_only_signal, HSA_AMD_SIGNAL_AMD_GPU_ONLY},
           {ours::agent_product_name, HSA_AMD_AGENT_INFO_PRODUCT_NAME},
           {ours::symbol_name_length, HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH},
           {ours::symbol_name, HSA_EXECUTABLE_SYMBOL_INFO_NAME},
           {ours::symbol_shared_bytes, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE},
           {ours::symbol_kernel, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT}})
    CHECK(mine == theirs);
}
