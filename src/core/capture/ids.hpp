// Strong types for ids and times. An id is valid within one window, and 0 means "none".
#pragma once

#include <cstdint>

#include "base/raw.hpp"
#include "base/threads.hpp"

namespace gpuprof::core {

enum class WindowId : std::uint32_t { none = 0 };
enum class SourceId : std::uint32_t { core = 0 };  // a backend
enum class ClockId : std::uint64_t { host = 0 };
enum class StringId : std::uint64_t { none = 0 };
enum class LaunchConfigId : std::uint64_t { none = 0 };
enum class QueueId : std::uint64_t { none = 0 };
enum class RangeId : std::uint64_t { none = 0 };
enum class ModuleId : std::uint32_t { none = 0 };
enum class LocationId : std::uint32_t { none = 0 };
enum class StackId : std::uint32_t { none = 0 };
enum class Correlation : std::uint64_t { none = 0 };  // unique within a source

/// A reading of a declared clock, minus that clock's origin. A ClockMap converts it to a time.
enum class Stamp : std::int64_t {};

constexpr Stamp stamp_since(std::uint64_t origin, std::uint64_t reading) {
  return static_cast<Stamp>(static_cast<std::int64_t>(reading - origin));
}

/// The largest time on a timeline (73 years), so that a few times can be added without overflow.
inline constexpr std::int64_t time_limit = std::int64_t{1} << 61;

/// In nanoseconds.
struct Interval {
  std::int64_t start = 0;
  std::int64_t end = 0;

  std::int64_t length() const { return end - start; }
};

}  // namespace gpuprof::core
