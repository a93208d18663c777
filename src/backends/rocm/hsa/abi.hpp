// What gpuprof needs of hsa.h, hsa_ext_amd.h, amd_hsa_signal.h and hsa_api_trace.h, so that any
// build can trace HSA. tests/backends/rocm/headers_test.cpp compares it with those headers.
#pragma once

#include <array>
#include <cstdint>

namespace gpuprof::rocm::hsa {

/// Every argument and result of an HSA function fits one of these, and is passed like one.
using Word = std::uint64_t;
inline constexpr std::size_t max_arguments = 10;

enum FunctionId : std::size_t {
#define CORE(name, arguments, returns_status) name,
#define AMD CORE
#include "backends/rocm/hsa/functions.inc"
#undef AMD
#undef CORE
  function_count
};
inline constexpr std::size_t first_amd_function = hsa_amd_coherency_get_type;

/// Each table begins with this. A table of functions goes on with their addresses.
struct TableVersion {
  std::uint32_t major;
  std::uint32_t bytes;  // of the whole table
  std::uint32_t step;
  std::uint32_t reserved;
};
inline constexpr std::uint32_t function_table_version = 2;

struct RootTable {
  TableVersion version;
  TableVersion* core;
  TableVersion* amd;
};

struct Queue {
  std::uint32_t type;
  std::uint32_t features;
  void* ring;
  Word doorbell;
  std::uint32_t size;
};

enum PacketType : std::uint8_t {
  vendor_packet = 0,
  invalid_packet = 1,
  kernel_packet = 2,
  barrier_and_packet = 3,
  agent_packet = 4,
  barrier_or_packet = 5,
};
inline constexpr std::uint8_t barrier_value_format = 2;  // of a vendor packet

/// A kernel's dispatch packet. The other types have their completion signal in the same place.
struct Packet {
  std::uint16_t header;  // its low byte is the type
  std::uint16_t setup;   // its low byte is a vendor packet's format
  std::array<std::uint16_t, 3> group;
  std::uint16_t reserved;
  std::array<std::uint32_t, 3> items;
  std::uint32_t private_bytes;
  std::uint32_t shared_bytes;
  Word kernel;
  std::array<Word, 2> unused;
  Word signal;
};

struct BarrierPacket {
  Word header;
  std::array<Word, 5> awaited;
  std::array<Word, 2> rest;
};

/// What a signal's handle points to.
struct SignalState {
  std::int64_t kind;
  std::int64_t value;
  std::array<Word, 2> event;
  Word start_ticks;
  Word end_ticks;
};
inline constexpr Word gpu_only_signal = 1;  // raises no interrupt

struct Times {
  Word start = 0;
  Word end = 0;
};

struct PointerInfo {
  enum Type : std::uint32_t { foreign = 0, locked = 2 };
  std::uint32_t size = sizeof(PointerInfo);
  Type type = foreign;
  std::array<Word, 4> unused{};
  Word owner = 0;
};

// Keys of the functions that end in get_info.
inline constexpr int system_timestamp = 2;
inline constexpr int system_timestamp_frequency = 3;
inline constexpr int agent_type = 17;
inline constexpr int agent_compute_units = 0xa002;
inline constexpr int agent_node = 0xa004;
inline constexpr int agent_bus_address = 0xa006;
inline constexpr int agent_product_name = 0xa009;
inline constexpr int agent_domain = 0xa00f;
inline constexpr int symbol_name_length = 1;
inline constexpr int symbol_name = 2;
inline constexpr int symbol_shared_bytes = 13;
inline constexpr int symbol_kernel = 22;

inline constexpr std::uint32_t gpu_agent = 1;

}  // namespace gpuprof::rocm::hsa
