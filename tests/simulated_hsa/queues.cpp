// Queues, each with a thread that runs its packets one after another, and the code that they name.
#include <algorithm>
#include <atomic>

#include "simulated_hsa/machine.hpp"

// This one needs those.
#include <hsa/amd_hsa_queue.h>

using namespace simulated_hsa;

namespace {

union alignas(64) Packet {
  std::uint16_t header;
  hsa_kernel_dispatch_packet_t dispatch;
  hsa_barrier_and_packet_t barrier;
  hsa_amd_barrier_value_packet_t value_barrier;
};

/// The runtime looks inside queues too.
amd_queue_t& state_of(const hsa_queue_t* queue) {
  return *reinterpret_cast<amd_queue_t*>(const_cast<hsa_queue_t*>(queue));
}

Entry run(const Packet& packet, int type) {
  if (type == HSA_PACKET_TYPE_BARRIER_AND) {
    for (const hsa_signal_t signal : packet.barrier.dep_signal)
      wait_until([&] { return signal.handle == 0 || value_of(signal) <= 0; });
  } else if (const auto& wait = packet.value_barrier;
             type == HSA_PACKET_TYPE_VENDOR_SPECIFIC && wait.signal.handle != 0) {
    wait_until([&] {
      return meets(static_cast<hsa_signal_condition_t>(wait.cond),
                   value_of(wait.signal) & wait.mask, wait.value);
    });
  }
  Entry entry{.start_ns = now_ns()};
  if (type != HSA_PACKET_TYPE_KERNEL_DISPATCH) return entry;
  const hsa_kernel_dispatch_packet_t& kernel = packet.dispatch;
  entry.items = {kernel.grid_size_x, kernel.grid_size_y, kernel.grid_size_z};
  entry.group = {kernel.workgroup_size_x, kernel.workgroup_size_y, kernel.workgroup_size_z};
  entry.shared_bytes = kernel.group_segment_size;
  imitate(*object_of<std::string>(kernel.kernel_object),
          static_cast<const char*>(kernel.kernarg_address), entry);
  return entry;
}

/// Until the queue is destroyed, which its features of 0 stand for.
void serve(hsa_queue_t* queue, int device) {
  auto* ring = static_cast<Packet*>(queue->base_address);
  for (std::uint64_t index = 0;; ++index) {
    Packet& slot = ring[index % queue->size];
    int type = 0;
    bool destroyed = false;
    wait_until([&] {
      type = __atomic_load_n(&slot.header, __ATOMIC_ACQUIRE) & 0xff;
      destroyed = __atomic_load_n(&queue->features, __ATOMIC_ACQUIRE) == 0;
      return destroyed || (type != HSA_PACKET_TYPE_INVALID &&
                           value_of(queue->doorbell_signal) >= static_cast<std::int64_t>(index));
    });
    if (destroyed) return;
    const Packet packet = slot;
    Entry entry = run(packet, type);
    entry.device = device;
    entry.queue = queue->id;
    entry.index = index;
    __atomic_store_n(&slot.header, HSA_PACKET_TYPE_INVALID, __ATOMIC_RELEASE);
    __atomic_store_n(&state_of(queue).read_dispatch_id, index + 1, __ATOMIC_RELEASE);
    // The signal is in the same place in every type.
    complete(std::move(entry), packet.dispatch.completion_signal,
             (state_of(queue).queue_properties & AMD_QUEUE_PROPERTIES_ENABLE_PROFILING) != 0);
  }
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

hsa_status_t hsa_queue_create(hsa_agent_t agent, std::uint32_t size, hsa_queue_type32_t,
                              void (*)(hsa_status_t, hsa_queue_t*, void*), void*, std::uint32_t,
                              std::uint32_t, hsa_queue_t** out) {
  static std::atomic<std::uint64_t> last_id{0};
  auto* ring = new Packet[size];
  std::fill_n(ring, size, Packet{HSA_PACKET_TYPE_INVALID});
  hsa_queue_t& queue = (new amd_queue_t{})->hsa_queue;
  queue.features = HSA_QUEUE_FEATURE_KERNEL_DISPATCH;
  queue.base_address = ring;
  queue.size = size;
  queue.id = ++last_id;
  hsa_signal_create(-1, 0, nullptr, &queue.doorbell_signal);
  std::thread(serve, &queue, device_of(agent)).detach();
  *out = &queue;
  return ok;
}

hsa_status_t hsa_queue_destroy(hsa_queue_t* queue) {
  __atomic_store_n(&queue->features, 0, __ATOMIC_RELEASE);
  return ok;
}

hsa_status_t hsa_amd_profiling_set_profiler_enabled(hsa_queue_t* queue, int enabled) {
  state_of(queue).queue_properties = enabled != 0 ? AMD_QUEUE_PROPERTIES_ENABLE_PROFILING : 0;
  return ok;
}

hsa_status_t hsa_amd_queue_set_priority(hsa_queue_t*, hsa_amd_queue_priority_t) {
  return ok;
}

std::uint64_t hsa_queue_add_write_index_screlease(const hsa_queue_t* queue, std::uint64_t count) {
  return __atomic_fetch_add(&state_of(queue).write_dispatch_id, count, __ATOMIC_ACQ_REL);
}
std::uint64_t hsa_queue_load_write_index_relaxed(const hsa_queue_t* queue) {
  return __atomic_load_n(&state_of(queue).write_dispatch_id, __ATOMIC_ACQUIRE);
}
std::uint64_t hsa_queue_load_read_index_scacquire(const hsa_queue_t* queue) {
  return __atomic_load_n(&state_of(queue).read_dispatch_id, __ATOMIC_ACQUIRE);
}
std::uint64_t hsa_queue_load_read_index_relaxed(const hsa_queue_t* queue) {
  return hsa_queue_load_read_index_scacquire(queue);
}

// Code is accepted and ignored. A kernel's handle leads to its name.

hsa_status_t hsa_code_object_reader_create_from_memory(const void*, std::size_t,
                                                       hsa_code_object_reader_t* out) {
  return answer(out, hsa_code_object_reader_t{1});
}
hsa_status_t hsa_code_object_reader_destroy(hsa_code_object_reader_t) {
  return ok;
}
hsa_status_t hsa_executable_create_alt(hsa_profile_t, hsa_default_float_rounding_mode_t,
                                       const char*, hsa_executable_t* out) {
  return answer(out, hsa_executable_t{1});
}
hsa_status_t hsa_executable_load_agent_code_object(hsa_executable_t, hsa_agent_t,
                                                   hsa_code_object_reader_t, const char*,
                                                   hsa_loaded_code_object_t*) {
  return ok;
}
hsa_status_t hsa_executable_freeze(hsa_executable_t, const char*) {
  return ok;
}
hsa_status_t hsa_executable_destroy(hsa_executable_t) {
  return ok;
}
hsa_status_t hsa_executable_iterate_symbols(
    hsa_executable_t, hsa_status_t (*)(hsa_executable_t, hsa_executable_symbol_t, void*), void*) {
  return ok;
}

hsa_status_t hsa_executable_get_symbol_by_name(hsa_executable_t, const char* name,
                                               const hsa_agent_t*, hsa_executable_symbol_t* out) {
  const std::string_view descriptor = name;
  out->handle = reinterpret_cast<std::uintptr_t>(
      new std::string(descriptor.substr(0, descriptor.rfind(".kd"))));
  return ok;
}

hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t symbol,
                                            hsa_executable_symbol_info_t key, void* out) {
  if (key == HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT) return answer(out, symbol.handle);
  const std::string name = *object_of<std::string>(symbol.handle) + ".kd";
  if (key == HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH)
    return answer(out, static_cast<std::uint32_t>(name.size()));
  if (key == HSA_EXECUTABLE_SYMBOL_INFO_NAME) {
    name.copy(static_cast<char*>(out), name.size());  // without a NUL, as HSA specifies
    return ok;
  }
  return key == HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK ? answer(out, false)
                                                                    : HSA_STATUS_ERROR;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
