#include "backends/rocm/layout.hpp"

namespace gpuprof::rocm {
namespace {

Layout known_layout(Version version) {
  Layout layout{version, 1520, {}, 32, 48};
#define AT(meaning, member, offset) \
  { Argument::meaning, offset }
#define CALL(name, role, ...) layout.calls[#name] = {Role::role, {__VA_ARGS__}};
#include "backends/rocm/calls.inc"
#undef CALL
#undef AT
  if (version.major == 5) {
    layout.api_bytes = 840;
    layout.calls["hipMemcpy2DToArrayAsync"].offsets[Argument::stream] = 144;
    layout.calls["hipDrvMemcpy3DAsync"].offsets[Argument::stream] = 152;
  }
  return layout;
}

Role role_by_name(std::string_view name) {
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  // The compiler puts these around each launch.
  if (name.starts_with("__hip")) return Role::ignored;
  if (name == "hipDeviceSynchronize") return Role::wait_for_device;
  if (name == "hipProfilerStart") return Role::starts_profiler;
  if (name == "hipProfilerStop") return Role::stops_profiler;
  if (name == "hipDeviceReset" || has("BeginCapture")) return Role::excludes_flush;
  if (has("GraphLaunch")) return Role::graph;
  if (name == "hipGraphExecUpdate" || name == "hipGraphExecDestroy" ||
      name == "hipGraphNodeSetEnabled" || (has("GraphExec") && has("SetParams") && !has("Kernel")))
    return Role::changes_graph;
  if (has("Graph") || has("HostFunc")) return Role::other;
  if (has("Launch")) return Role::kernel;
  if (has("Memcpy")) return Role::copy;
  return has("Memset") ? Role::fill : Role::other;
}

}  // namespace

CallLayout Layout::of(std::string_view name) const {
  const auto listed = calls.find(name);
  return listed != calls.end() ? listed->second : CallLayout{role_by_name(name), {}};
}

std::optional<Layout> layout_for(Version version, std::optional<Layout> measured) {
  const bool known = (version.major == 5 && (version.minor == 6 || version.minor == 7)) ||
                     (version.major == 6 && version.minor <= 4) || version == Version{7, 2};
  if (known) return known_layout(version);
  return measured && measured->version == version ? std::move(measured) : std::nullopt;
}

}  // namespace gpuprof::rocm
