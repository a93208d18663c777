// A program that uses HSA without HIP, as OpenMP offload does. It prints its own counts of calls.
// Usage: hsa_program calls|work|shared|stuck|unseen [FILE]. Built with gpuprof, it saves a window
// there.
#include <dlfcn.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include <cstdlib>
#include <iostream>
#include <map>
#include <mutex>
#include <thread>

#include "simulated_hsa/log.hpp"

#ifdef WITH_GPUPROF
#include <gpuprof/gpuprof.hpp>
#endif

namespace {

std::mutex counting;
std::map<std::string, int> counts;

void count(const char* name) {
  const std::lock_guard lock(counting);
  ++counts[name];
}

void require(hsa_status_t status, const char* name) {
  if (status == HSA_STATUS_SUCCESS) return;
  std::cerr << name << " gave " << status << '\n';
  std::_Exit(1);
}

#define COUNTED(function, ...) (count(#function), function(__VA_ARGS__))
#define CHECKED(function, ...) require(COUNTED(function, __VA_ARGS__), #function)

struct Agents {
  hsa_agent_t cpu{};
  std::vector<hsa_agent_t> gpus;
};

Agents find_agents() {
  Agents agents;
  const auto keep = [](hsa_agent_t agent, void* data) {
    hsa_device_type_t type{};
    CHECKED(hsa_agent_get_info, agent, HSA_AGENT_INFO_DEVICE, &type);
    auto& found = *static_cast<Agents*>(data);
    (type == HSA_DEVICE_TYPE_GPU ? found.gpus.emplace_back() : found.cpu) = agent;
    return HSA_STATUS_SUCCESS;
  };
  CHECKED(hsa_iterate_agents, keep, &agents);
  return agents;
}

void* allocate(hsa_agent_t agent) {
  hsa_amd_memory_pool_t pool{};
  const auto keep_first = [](hsa_amd_memory_pool_t one, void* data) {
    auto& first = *static_cast<hsa_amd_memory_pool_t*>(data);
    if (first.handle == 0) first = one;
    return HSA_STATUS_SUCCESS;
  };
  CHECKED(hsa_amd_agent_iterate_memory_pools, agent, keep_first, &pool);
  void* memory = nullptr;
  CHECKED(hsa_amd_memory_pool_allocate, pool, 1 << 16, 0, &memory);
  return memory;
}

hsa_signal_t new_signal(hsa_signal_value_t value) {
  hsa_signal_t signal{};
  CHECKED(hsa_signal_create, value, 0, nullptr, &signal);
  return signal;
}

void wait_for(hsa_signal_t signal) {
  COUNTED(hsa_signal_wait_scacquire, signal, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX,
          HSA_WAIT_STATE_BLOCKED);
}

class Queue {
 public:
  explicit Queue(hsa_agent_t agent) {
    CHECKED(hsa_queue_create, agent, 64, HSA_QUEUE_TYPE_MULTI, nullptr, nullptr, 0, 0, &queue_);
  }
  void destroy() { CHECKED(hsa_queue_destroy, queue_); }

  template <class Packet>
  void write(Packet packet, hsa_packet_type_t type) {
    last_ = COUNTED(hsa_queue_add_write_index_screlease, queue_, 1);
    Packet& slot = static_cast<Packet*>(queue_->base_address)[last_ % queue_->size];
    packet.header = HSA_PACKET_TYPE_INVALID;
    slot = packet;
    __atomic_store_n(&slot.header, type | 1 << HSA_PACKET_HEADER_BARRIER, __ATOMIC_RELEASE);
  }
  void write_kernel(std::uint64_t kernel, hsa_signal_t done, void* arguments = nullptr) {
    write(hsa_kernel_dispatch_packet_t{0, 1, 64, 1, 1, 0, 1000, 1, 1, 0, 0, kernel, arguments, 0,
                                       done},
          HSA_PACKET_TYPE_KERNEL_DISPATCH);
  }
  void ring() {
    COUNTED(hsa_signal_store_screlease, queue_->doorbell_signal, static_cast<std::int64_t>(last_));
  }

  /// As a device would, without a call.
  void ring_directly() {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __atomic_store_n(reinterpret_cast<std::uint64_t*>(queue_->doorbell_signal.handle) + 1, last_,
                     __ATOMIC_RELEASE);
  }

 private:
  hsa_queue_t* queue_ = nullptr;
  std::uint64_t last_ = 0;
};

/// The simulator knows a kernel by its name alone.
std::uint64_t kernel_named(const char* name) {
  hsa_executable_symbol_t symbol{};
  std::uint64_t kernel = 0;
  CHECKED(hsa_executable_get_symbol_by_name, {1}, name, nullptr, &symbol);
  CHECKED(hsa_executable_symbol_get_info, symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT,
          &kernel);
  return kernel;
}

/// Needs no device that runs packets.
void make_calls(const Agents& agents) {
  void* memory = allocate(agents.gpus.at(0));
  const hsa_signal_t signal = new_signal(0);
  for (std::int64_t value = 1; value <= 20; ++value) {
    COUNTED(hsa_signal_store_relaxed, signal, value << 40);
    if (COUNTED(hsa_signal_load_relaxed, signal) != value << 40) std::_Exit(2);
  }
  if (COUNTED(hsa_signal_create, 0, 0, nullptr, nullptr) == HSA_STATUS_SUCCESS) std::_Exit(3);
  CHECKED(hsa_signal_destroy, signal);
  CHECKED(hsa_amd_memory_pool_free, memory);
  Queue queue(agents.gpus.at(0));
  queue.write(hsa_barrier_and_packet_t{}, HSA_PACKET_TYPE_BARRIER_AND);
  queue.ring();
  queue.destroy();
}

/// Each round reuses its signals at once, and the rounds wrap around the queue's ring.
void work_on(hsa_agent_t gpu, hsa_agent_t cpu, Queue queue) {
  void* on_host = allocate(cpu);
  void* on_device = allocate(gpu);
  const std::uint64_t first = kernel_named("_Z5firstPf.kd");
  const std::uint64_t second = kernel_named("__omp_offloading_main_l12.kd");
  const hsa_signal_t copied = new_signal(1);
  const hsa_signal_t done = new_signal(1);
  for (std::size_t round = 1; round <= 30; ++round) {
    CHECKED(hsa_amd_memory_async_copy, on_device, gpu, on_host, cpu, 100 * round, 0, nullptr,
            copied);
    queue.write(hsa_barrier_and_packet_t{.dep_signal = {copied}}, HSA_PACKET_TYPE_BARRIER_AND);
    queue.write_kernel(first, {});
    queue.write_kernel(second, done);
    queue.ring();
    wait_for(done);
    COUNTED(hsa_signal_store_relaxed, done, 1);
    CHECKED(hsa_amd_memory_async_copy, on_host, cpu, on_device, gpu, round, 0, nullptr, done);
    wait_for(done);
    for (const hsa_signal_t signal : {copied, done}) COUNTED(hsa_signal_store_relaxed, signal, 1);
  }
  for (const hsa_signal_t signal : {copied, done}) CHECKED(hsa_signal_destroy, signal);
  queue.destroy();
}

void run(const std::string& mode) {
  const Agents agents = find_agents();
  if (mode == "calls") return make_calls(agents);
  if (mode == "work") {
    const std::vector<Queue> queues(agents.gpus.begin(), agents.gpus.end());
    const std::jthread first(work_on, agents.gpus.at(0), agents.cpu, queues[0]);
    const std::jthread second(work_on, agents.gpus.at(1), agents.cpu, queues[1]);
    return;
  }
  Queue queue(agents.gpus.at(0));
  if (mode == "unseen") {
    const hsa_signal_t done = new_signal(1);
    queue.write_kernel(kernel_named("first.kd"), done);
    queue.ring_directly();
    wait_for(done);
    return CHECKED(hsa_memory_copy, allocate(agents.gpus[0]), allocate(agents.cpu), 64);
  }
  static int go = mode == "shared" ? 1 : 0;
  static struct {
    int tag;
    int* go;
  } arguments{0, &go};
  const hsa_signal_t done = new_signal(3);
  for (int kernel = 0; kernel < 3; ++kernel)
    queue.write_kernel(kernel_named("tagged.kd"), go != 0 ? done : hsa_signal_t{}, &arguments);
  queue.ring();
  if (go != 0) return wait_for(done);
  CHECKED(hsa_amd_memory_async_copy, allocate(agents.gpus[0]), agents.gpus[0], allocate(agents.cpu),
          agents.cpu, 64, 1, &done, new_signal(1));
}

}  // namespace

int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "calls";
#ifdef WITH_GPUPROF
  if (std::getenv("START_HSA_FIRST") != nullptr) hsa_init();
  gpuprof::Options options;
  options.backends = {"rocm"};
  options.hsa = true;
  std::cerr << gpuprof::profile_start(options).message;
#endif
  require(hsa_init(), "hsa_init");
  if (auto* replaced = reinterpret_cast<decltype(simulated_hsa::replaced_entries)*>(
          dlsym(RTLD_DEFAULT, "_ZN13simulated_hsa16replaced_entriesEv")))
    std::cout << "replaced " << replaced()[0] << "\nreplaced_anywhere " << replaced()[1] << '\n';
  run(mode);
  if (mode != "stuck") CHECKED(hsa_shut_down);
#ifdef WITH_GPUPROF
  gpuprof::profile_stop().save(argv[2]);
#endif
  for (const auto& [name, calls] : counts) std::cout << name << ' ' << calls << '\n';
}
