// The vocabulary of a profile. Capture files store these numbers, so none is ever reused.
#pragma once

#include <gpuprof/export.h>

#include <cstdint>

namespace gpuprof {

/// In a copy's direction, h is the host, d a device, a an array or image, and p a peer device.
enum class ActivityKind : std::uint8_t {
  other = 0,
  kernel = 1,
  fill = 2,
  map = 3,
  unmap = 4,
  copy_htod = 5,
  copy_dtoh = 6,
  copy_dtod = 7,
  copy_htoh = 8,
  copy_htoa = 9,
  copy_atoh = 10,
  copy_atoa = 11,
  copy_atod = 12,
  copy_dtoa = 13,
  copy_ptop = 14,
  copy_unknown = 15,
  migrate = 16,
  free = 17,
  acquire = 18,
  release = 19,
};

/// `host` is host memory that may or may not be pinned.
enum class MemoryKind : std::uint8_t {
  unknown = 0,
  pageable = 1,
  pinned = 2,
  device = 3,
  array = 4,
  managed = 5,
  host = 6,
};

/// A row's class in Completeness. Only `kept` rows have times.
enum class Timing : std::uint8_t { kept = 0, invalid = 1, untimed = 2, pending = 3 };

enum class WaitKind : std::uint8_t {
  other = 0,
  host_for_event = 1,
  host_for_stream = 2,
  host_for_context = 3,
  host_for_operation = 4,  ///< A blocking OpenCL transfer.
  stream_for_event = 5,    ///< cudaStreamWaitEvent, or one entry of an OpenCL wait list.
  barrier = 6,             ///< Later commands of the stream wait for this one.
};

struct Dim3 {
  std::uint64_t x = 1;
  std::uint64_t y = 1;
  std::uint64_t z = 1;

  friend bool operator==(const Dim3& a, const Dim3& b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
  }
  friend bool operator!=(const Dim3& a, const Dim3& b) { return !(a == b); }
};

constexpr bool is_copy(ActivityKind kind) {
  return kind >= ActivityKind::copy_htod && kind <= ActivityKind::copy_unknown;
}

/// The enumerator's name, as JSON spells it.
GPUPROF_API const char* to_string(ActivityKind kind) noexcept;
GPUPROF_API const char* to_string(MemoryKind kind) noexcept;
GPUPROF_API const char* to_string(Timing timing) noexcept;
GPUPROF_API const char* to_string(WaitKind kind) noexcept;

}  // namespace gpuprof
