#include "backends/rocm/arguments.hpp"

#include <unistd.h>

#include <array>

#include "base/threads.hpp"

namespace gpuprof::rocm {
namespace {

// Handles that stand for default streams.
constexpr std::uintptr_t per_thread_stream = 2;

// For hipFuncGetAttribute.
constexpr int shared_bytes_attribute = 1;
constexpr int registers_attribute = 4;

/// What is known of recent kernels, each in one word so that threads need no lock. Not
/// thread-local: the library's thread-local storage must stay small enough for dlopen.
struct alignas(8) Resources {
  std::uint32_t key;
  std::int32_t registers : 11;  // negative if not known
  std::int32_t shared_bytes : 21;
};
std::array<std::atomic<Resources>, 256> recent_kernels{};

core::MaybeCount unless_negative(std::int64_t count) {
  return count >= 0 ? core::MaybeCount(count) : std::nullopt;
}

}  // namespace

const char* Arguments::find(Argument argument) const {
  if (const auto offset = layout_.offsets.find(argument); offset != layout_.offsets.end())
    return block_ + offset->second;
  const auto offset = offset_in_launch_config(argument);
  const char* config =
      offset ? get<const char*>(Argument::launch_config).value_or(nullptr) : nullptr;
  return config != nullptr ? config + *offset : nullptr;
}

std::optional<Dim3> Arguments::size(Argument argument) const {
  const auto three = get<std::array<std::uint32_t, 3>>(argument);
  return three ? std::optional(Dim3{(*three)[0], (*three)[1], (*three)[2]}) : std::nullopt;
}

Stream Arguments::stream() const {
  void* handle = stream_handle();
  const auto number = reinterpret_cast<std::uintptr_t>(handle);
  // hipGetStreamDeviceId would take the legacy stream's handle for a pointer.
  if (number <= per_thread_stream) handle = nullptr;
  return {hip_.device_of_stream(handle), handle,
          number == per_thread_stream ? raw(this_thread_id()) : 0};
}

Entered Arguments::entered(std::uint64_t correlation) const {
  Entered entered{correlation, layout_.role, stream(),
                  get<std::uint64_t>(Argument::event).value_or(0)};
  core::LaunchConfigDef& config = entered.config;
  config.grid = size(Argument::grid);
  config.block = size(Argument::block);
  config.global_size = size(Argument::items);
  config.dynamic_shared_bytes = get<std::uint32_t>(Argument::shared);  // some calls give 64 bits
  if (config.global_size && config.block)
    config.grid = groups_in(*config.global_size, *config.block);
  entered.graph = get<std::uint64_t>(Argument::graph).value_or(0);

  const auto source = get<void*>(Argument::source);
  const auto destination = get<void*>(Argument::destination);
  if (!source && !destination) return entered;
  entered.bytes = get<std::uint64_t>(Argument::size);
  if (entered.bytes) *entered.bytes *= get<std::uint64_t>(Argument::width).value_or(1);
  // A source or destination that is not given as a pointer is a device symbol.
  const Place symbol{MemoryKind::device, {}};
  describe_copy(source ? hip_.place_of(*source, runtime_.devices) : symbol,
                destination ? hip_.place_of(*destination, runtime_.devices) : symbol, config);
  return entered;
}

std::pair<int, int> Arguments::query_resources(const void* function) const {
  int registers = -1;
  int shared_bytes = -1;
  alignas(8) std::array<char, Layout::max_attribute_bytes> attributes{};
  if (layout_.role == Role::module_kernel) {
    hip_.call("hipFuncGetAttribute", &registers, registers_attribute, function);
    hip_.call("hipFuncGetAttribute", &shared_bytes, shared_bytes_attribute, function);
  } else if (hip_.call("hipFuncGetAttributes", attributes.data(), function) == 0) {
    std::memcpy(&registers, &attributes[runtime_.layout->registers], sizeof registers);
    std::memcpy(&shared_bytes, &attributes[runtime_.layout->static_shared], sizeof shared_bytes);
  }
  // The launch succeeded, so a failure of ours must not be the program's last error.
  if (registers < 0 || shared_bytes < 0) hip_.call("hipGetLastError");
  return {registers, shared_bytes};
}

void Arguments::describe_kernel(core::WindowId window, bool has_error, Returned& returned) const {
  const void* function = get<void*>(Argument::function).value_or(nullptr);
  const bool in_module = layout_.role == Role::module_kernel;
  if (function == nullptr || hip_.name_of_kernel == nullptr ||
      hip_.name_of_module_kernel == nullptr)
    return;
  const char* name =
      in_module ? hip_.name_of_module_kernel(function) : hip_.name_of_kernel(function, nullptr);
  if (name == nullptr) return;
  returned.kernel = name;

  // The query costs more than the launch, so its result is cached.
  const std::uint64_t hash = (reinterpret_cast<std::uintptr_t>(function) ^
                              std::hash<std::string>{}(returned.kernel) ^ raw(window)) *
                             0x9e3779b97f4a7c15U;
  std::atomic<Resources>& slot = recent_kernels[hash >> 56];
  const auto key = static_cast<std::uint32_t>(hash >> 24) | 1;
  Resources known = slot.load(std::memory_order_relaxed);
  if (known.key != key) {
    if (has_error) return;
    const auto [registers, shared_bytes] = query_resources(function);
    known = {key, registers & 0x3ff, shared_bytes & 0xfffff};
    if (registers != known.registers || shared_bytes != known.shared_bytes) known = {key, -1, -1};
    slot.store(known, std::memory_order_relaxed);
  }
  returned.registers = unless_negative(known.registers);
  returned.static_shared_bytes = unless_negative(known.shared_bytes);
}

std::optional<core::Allocation> Arguments::allocation() const {
  const Role role = layout_.role;
  void* address = get<void*>(Argument::address).value_or(nullptr);
  if (address != nullptr && role != Role::map && role != Role::free)
    address = *static_cast<void**>(address);
  if (address == nullptr) return std::nullopt;

  core::Allocation record{.address = reinterpret_cast<std::uintptr_t>(address),
                          .freed = role == Role::free};
  if (record.freed) return record;
  record.bytes = get<std::uint64_t>(Argument::size).value_or(0);
  if (const auto* pitch = get<std::size_t*>(Argument::pitch).value_or(nullptr))
    record.bytes *= *pitch;
  record.memory = role == Role::allocate_pinned    ? MemoryKind::pinned
                  : role == Role::allocate_managed ? MemoryKind::managed
                                                   : MemoryKind::device;
  if (role != Role::allocate_pinned) record.device = unless_negative(stream().device);
  return record;
}

}  // namespace gpuprof::rocm
