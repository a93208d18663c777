#include <gpuprof/causes.hpp>
#include <gpuprof/kinds.hpp>

#include <array>

#include "core/capture/ids.hpp"

namespace gpuprof {
namespace {

template <class Enum, std::size_t N>
const char* name_of(Enum value, const std::array<const char*, N>& names, Enum fallback = {}) {
  return names[raw(raw(value) < N ? value : fallback)];
}

}  // namespace

const char* to_string(ActivityKind kind) noexcept {
  static constexpr std::array names{
      "other",     "kernel",       "fill",      "map",       "unmap",     "copy_htod", "copy_dtoh",
      "copy_dtod", "copy_htoh",    "copy_htoa", "copy_atoh", "copy_atoa", "copy_atod", "copy_dtoa",
      "copy_ptop", "copy_unknown", "migrate",   "free",      "acquire",   "release"};
  return name_of(kind, names);
}

const char* to_string(MemoryKind kind) noexcept {
  static constexpr std::array names{"unknown", "pageable", "pinned", "device",
                                    "array",   "managed",  "host"};
  return name_of(kind, names);
}

const char* to_string(Timing timing) noexcept {
  static constexpr std::array names{"kept", "invalid", "untimed", "pending"};
  return name_of(timing, names);
}

const char* to_string(WaitKind kind) noexcept {
  static constexpr std::array names{"other",
                                    "host_for_event",
                                    "host_for_stream",
                                    "host_for_context",
                                    "host_for_operation",
                                    "stream_for_event",
                                    "barrier"};
  return name_of(kind, names);
}

const char* to_string(Cause cause) noexcept {
  static constexpr std::array names{"host",        "api_call", "launch_latency", "queue_gap",
                                    "stream_wait", "kernel",   "copy",           "untraced"};
  return name_of(cause, names, Cause::untraced);
}

const char* to_string(Bound bound) noexcept {
  static constexpr std::array names{"unknown", "host", "launch", "copy", "kernel", "mixed"};
  return name_of(bound, names, Bound::unknown);
}

const char* to_string(RunPhase phase) noexcept {
  static constexpr std::array names{"whole", "start_up", "steady"};
  return name_of(phase, names);
}

}  // namespace gpuprof
