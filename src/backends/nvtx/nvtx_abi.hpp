// The part of NVTX's interface between programs and tools that gpuprof needs. It has not changed
// since version 2, and declaring it here keeps the toolkit out of the build.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gpuprof::nvtx {

struct Attributes {
  enum Text : std::int32_t { narrow = 1, wide = 2, registered = 3 };

  std::uint16_t version = 3;
  std::uint16_t size = sizeof(Attributes);
  std::uint32_t category = 0;
  std::int32_t colour_type = 0;
  std::uint32_t colour = 0;
  std::int32_t payload_type = 0;
  std::int32_t reserved = 0;
  std::uint64_t payload = 0;
  std::int32_t message_type = 0;
  const void* message = nullptr;
};
static_assert(sizeof(Attributes) == 48);

/// Structured data that comes with a range. An event has it if its payload type is this one; its
/// `payload` then points to `reserved` of these.
struct Payload {
  static constexpr auto attribute_type = static_cast<std::int32_t>(0xdfbd0009);

  std::uint64_t schema;
  std::size_t size;
  const void* data;
};

/// The layout of such data. Only the fields up to its id are declared.
struct Schema {
  struct Entry {
    enum Type : std::uint64_t { c_int = 5, int32 = 15, uint64 = 18, size = 22 };

    std::uint64_t flags;
    std::uint64_t type;
    const char* name;
    const char* description;
    std::uint64_t array_length;
    std::uint64_t offset;
    const void* semantics;
    const void* reserved;
  };
  static constexpr std::uint64_t has_entries_and_id = 1U << 4 | 1U << 5 | 1U << 8;

  std::uint64_t field_mask;
  const char* name;
  std::uint64_t type;
  std::uint64_t flags;
  const Entry* entries;
  std::size_t entry_count;
  std::size_t static_size;
  std::size_t alignment;
  std::uint64_t id;
};

enum Module : int { core_module = 1, domain_module = 5 };

enum CoreCall : unsigned {
  start_ex = 4,
  start_a = 5,
  start_w = 6,
  end = 7,
  push_ex = 8,
  push_a = 9,
  push_w = 10,
  pop = 11,
  name_thread_a = 14,
  name_thread_w = 15,
};

enum DomainCall : unsigned {
  domain_start = 2,
  domain_end = 3,
  domain_push = 4,
  domain_pop = 5,
  register_a = 10,
  register_w = 11,
  create_domain_a = 12,
  create_domain_w = 13,
};

using Function = void (*)();
/// Pointers to the program's function pointers, by call.
using FunctionTable = Function**;

struct CallbacksExport {
  static constexpr std::uint32_t id = 1;
  std::size_t size;
  int (*table_of)(Module module, FunctionTable* table, unsigned* entries);
};

struct VersionExport {
  static constexpr std::uint32_t id = 3;
  std::size_t size;
  std::uint32_t version;
  std::uint32_t reserved;
  void (*set_tool_version)(std::uint32_t version);
};

/// What an extension of NVTX 3 passes to the tool. Its calls have a table of their own.
struct Extension {
  static constexpr std::uint16_t payload_module = 2;
  static constexpr std::uint16_t payload_major_version = 1;  // the high byte of `compatibility`
  enum PayloadCall : std::size_t {
    register_schema = 0,
    push_payload = 3,
    pop_payload = 4,
    start_payload = 5,
    end_payload = 6
  };

  struct Segment {
    std::size_t id;
    std::size_t slot_count;
    std::intptr_t* slots;
  };

  std::uint16_t nvtx_version;
  std::uint16_t size;
  std::uint16_t module;
  std::uint16_t compatibility;
  std::size_t segment_count;
  Segment* segments;
};

using GetExport = const void* (*)(std::uint32_t id);

}  // namespace gpuprof::nvtx
