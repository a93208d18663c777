// Where things are in the block that HIP's runtime passes to its tracer hook. The block is on the
// program's stack, so a wrong size crashes the program: a layout is known or measured, never
// guessed.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace gpuprof::rocm {

enum class Role : std::uint8_t {
  other,
  ignored,
  // These launch work on a device.
  kernel,
  module_kernel,
  graph,
  copy,
  fill,
  // These link streams, events and the host.
  signal,
  stream_waits,
  wait_for_event,
  wait_for_stream,
  wait_for_device,
  changes_graph,
  destroy_stream,
  // These change memory.
  allocate,
  allocate_managed,
  allocate_pinned,
  map,
  free,
  // The rest.
  excludes_flush,
  starts_profiler,
  stops_profiler,
};

constexpr bool launches_work(Role role) {
  return role >= Role::kernel && role <= Role::fill;
}
constexpr bool uses_stream(Role role) {
  return role >= Role::kernel && role <= Role::destroy_stream;
}
constexpr bool changes_memory(Role role) {
  return role >= Role::allocate && role <= Role::free;
}

enum class Argument : std::uint8_t {
  function,
  launch_config,  // points to the grid, the block, the shared bytes and the stream
  graph,
  grid,
  items,
  block,
  shared,
  stream,
  event,
  destination,
  source,
  address,
  size,
  width,
  pitch,
};

/// In hipLaunchConfig_t and HIP_LAUNCH_CONFIG alike.
constexpr std::optional<std::size_t> offset_in_launch_config(Argument argument) {
  switch (argument) {
    case Argument::grid: return 0;
    case Argument::block: return 12;
    case Argument::shared: return 24;
    case Argument::stream: return 32;
    default: return std::nullopt;
  }
}

struct CallLayout {
  Role role = Role::other;
  std::map<Argument, std::size_t> offsets;
};

struct Version {
  int major = 0;
  int minor = 0;

  /// From hipRuntimeGetVersion's number.
  static Version of(int number) { return {number / 10'000'000, number / 100'000 % 100}; }
  bool operator==(const Version&) const = default;
  bool before(int other_major, int other_minor) const {
    return major < other_major || (major == other_major && minor < other_minor);
  }
  std::string text() const { return std::to_string(major) + "." + std::to_string(minor); }
};

struct Layout {
  Version version;
  /// Of hip_api_data_t. Two words for the tool follow it, and then the two phase functions.
  std::size_t api_bytes = 0;
  std::map<std::string, CallLayout, std::less<>> calls;
  // In hipFuncAttributes.
  static constexpr std::size_t max_attribute_bytes = 256;
  std::size_t registers = 0;
  std::size_t static_shared = 0;

  /// For any call. One that is not listed gets its role from its name.
  CallLayout of(std::string_view name) const;
};

/// From the HIP headers that the build found, if it found any.
std::optional<Layout> measured_layout();

/// Empty unless the version is a known one, or exactly the measured one.
std::optional<Layout> layout_for(Version version, std::optional<Layout> measured);

}  // namespace gpuprof::rocm
