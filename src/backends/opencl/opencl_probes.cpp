// The kernels that measure an OpenCL device's ceilings. OpenCL has no portable way to its tensor
// cores, and none to the sizes of a GPU's caches.
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <map>

#include "backends/opencl/opencl_control.hpp"

namespace gpuprof::opencl {
namespace {

using Run = core::Probe::Run;

// Twelve chains hide the latency of two FMA pipes, and fit AVX2's sixteen registers.
constexpr double fmas_in_a_round = 48;
constexpr const char* arithmetic_source = R"(
  #define EACH(F) F(0) F(1) F(2) F(3) F(4) F(5) F(6) F(7) F(8) F(9) F(10) F(11)
  #define START(n) V x##n = (V)((S)(get_local_id(0) + n));
  #define STEP(n) x##n = x##n * factor + term;
  #define SUM(n) + x##n
  kernel void gpuprof_probe(global V* out, uint rounds, uint one) {
    const V factor = (V)((S)(0.5f * one));
    const V term = (V)((S)one) + out[0];
    EACH(START)
    for (uint round = 0; round < rounds; ++round) { EACH(STEP) EACH(STEP) EACH(STEP) EACH(STEP) }
    out[get_global_id(0) + 1] = EACH(SUM);
  })";

constexpr cl_uint loads_in_a_round = 8;
constexpr const char* reading_source = R"(
  kernel void gpuprof_probe(global V* data, uint rounds, uint mask, uint group_step, uint round_step) {
    const size_t n = get_local_size(0);
    uint index = get_group_id(0) * group_step + get_local_id(0);
    V a = 0, b = 0, c = 0, d = 0;
    for (uint round = 0; round < rounds; ++round, index += round_step) {
      global const V* at = data + (index & mask);
      a += at[0];     b += at[n];     c += at[2 * n]; d += at[3 * n];
      a ^= at[4 * n]; b ^= at[5 * n]; c ^= at[6 * n]; d ^= at[7 * n];
    }
    if (all(a + b + c + d == (V)(0x5eed))) data[0] = a;
  })";

// Some memories have more bandwidth when reads and writes are mixed.
constexpr const char* updating_source = R"(
  kernel void gpuprof_probe(global V* data, uint rounds) {
    global V* at = data + get_group_id(0) * get_local_size(0) * rounds + get_local_id(0);
    for (uint round = 0; round < rounds; ++round, at += get_local_size(0)) *at = *at * rounds;
  })";

class ProbeRunner : OwnQueue {
 public:
  explicit ProbeRunner(cl_device_id device) : OwnQueue(device) {
    open(CL_QUEUE_PROFILING_ENABLE);
    // Far past the caches, so that they hold little of it.
    const cl_ulong wanted =
        std::clamp<cl_ulong>(16 * about<cl_ulong>(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE),
                             cl_ulong{is_cpu ? 256U : 1024U} << 20, cl_ulong{2} << 30);
    bytes = std::bit_floor(std::min({wanted, about<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                                     about<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE) / 4}));
    data_ = buffer(bytes);
  }

  bool has(const char* extension) const {
    return text_info(cl_.clGetDeviceInfo, device_, cl_device_info{CL_DEVICE_EXTENSIONS})
               .find(extension) != std::string::npos;
  }

  /// Each source is built once, when its probe first runs.
  cl_kernel kernel(const std::string& source) {
    cl_kernel& built = kernels_[source];
    if (built == nullptr) built = build(source.c_str(), "-w", "gpuprof_probe");
    return built;
  }

  /// The kernel gets the buffer and then `arguments`. Returns its duration in seconds.
  double launch(cl_kernel probe, std::size_t groups, std::initializer_list<cl_uint> arguments) {
    cl_uint index = 0;
    require(cl_.clSetKernelArg(probe, index++, sizeof(cl_mem), &data_), "clSetKernelArg");
    for (const cl_uint& argument : arguments)
      require(cl_.clSetKernelArg(probe, index++, sizeof argument, &argument), "clSetKernelArg");
    const std::size_t items = groups * group_size;
    cl_event event = nullptr;
    require(cl_.clEnqueueNDRangeKernel(queue_, probe, 1, nullptr, &items, &group_size, 0, nullptr,
                                       &event),
            "clEnqueueNDRangeKernel");
    const cl_int status = cl_.clWaitForEvents(1, &event);
    const auto stamp = [&](cl_profiling_info name) {
      return info<cl_ulong>(cl_.clGetEventProfilingInfo, event, name).value_or(0);
    };
    const cl_ulong start = stamp(CL_PROFILING_COMMAND_START);
    const cl_ulong end = stamp(CL_PROFILING_COMMAND_END);
    cl_.clReleaseEvent(event);
    require(status, "clWaitForEvents");
    if (start == 0 || end <= start) throw Error("the driver gave no time for the kernel");
    return 1e-9 * static_cast<double>(end - start);
  }

 private:
  /// The buffer is filled, since a CPU would otherwise read one shared page of zeros.
  cl_mem buffer(std::size_t size) {
    cl_mem memory = allocate(size);
    const std::array<cl_uint, 32> zeros{};
    require(cl_.clEnqueueFillBuffer(queue_, memory, zeros.data(), sizeof zeros, 0, size, 0, nullptr,
                                    nullptr),
            "clEnqueueFillBuffer");
    require(cl_.clFinish(queue_), "clFinish");
    return memory;
  }

  cl_mem data_ = nullptr;
  std::map<std::string, cl_kernel> kernels_;

 public:
  const bool is_cpu = (about<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
  /// A core is fastest on consecutive addresses, which it gets in a group of one.
  const std::size_t group_size =
      is_cpu ? 1
             : std::bit_floor(std::clamp<std::size_t>(
                   about<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE), 1, 256));
  const std::size_t filling_groups =
      16 * std::max<std::size_t>(about<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS), 1);
  std::size_t bytes = 0;
};

std::string with_types(const std::string& scalar, unsigned width, const char* source) {
  return "#define S " + scalar + "\n#define V " + scalar +
         (width > 1 ? std::to_string(width) : "") + "\n" + source;
}

void add_arithmetic(core::Probes& probes, const std::shared_ptr<ProbeRunner>& runner,
                    Resource resource, const char* scalar, const char* extension) {
  if (extension != nullptr && !runner->has(extension)) return;
  const std::string pragma =
      extension != nullptr ? std::string("#pragma OPENCL EXTENSION ") + extension + " : enable\n"
                           : "";
  for (const unsigned width : runner->is_cpu ? std::vector{4U, 8U, 16U} : std::vector{1U, 2U}) {
    const std::string source = pragma + with_types(scalar, width, arithmetic_source);
    probes.all.push_back(
        {resource, [=](std::uint32_t rounds) {
           const auto lanes =
               static_cast<double>(runner->filling_groups * runner->group_size * width);
           return Run{2 * fmas_in_a_round * lanes * rounds,
                      runner->launch(runner->kernel(source), runner->filling_groups, {rounds, 1})};
         }});
  }
}

/// Half of a core's cache, or what overflows every GPU's nearer cache and fits its next.
std::size_t resident_bytes(const ProbeRunner& runner, Resource cache) {
  const bool first = cache == Resource::l1;
  if (!runner.is_cpu) return first ? 16 << 10 : 2 << 20;
  const long size = sysconf(first ? _SC_LEVEL1_DCACHE_SIZE : _SC_LEVEL2_CACHE_SIZE);
  return size > 0 ? std::bit_floor(static_cast<std::size_t>(size) / 2)
         : first  ? 16 << 10
                  : 256 << 10;
}

void add_memories(core::Probes& probes, const std::shared_ptr<ProbeRunner>& runner,
                  unsigned width) {
  const std::string source = with_types("uint", width, reading_source);
  const std::size_t element = width * sizeof(cl_uint);
  const auto tile = static_cast<cl_uint>(loads_in_a_round * runner->group_size);

  const auto elements = static_cast<cl_uint>(runner->bytes / element);
  const cl_uint each = runner->is_cpu ? std::max(elements / 256, tile) : tile;
  probes.all.push_back({Resource::dram, [=](std::uint32_t sweeps) {
                          Run run{static_cast<double>(runner->bytes) * sweeps};
                          for (std::uint32_t sweep = 0; sweep < sweeps; ++sweep)
                            run.seconds += runner->launch(runner->kernel(source), elements / each,
                                                          {each / tile, elements - 1, each, tile});
                          return run;
                        }});

  const std::string updating = with_types("uint", width, updating_source);
  probes.all.push_back({Resource::dram, [=](std::uint32_t sweeps) {
                          Run run{2 * static_cast<double>(runner->bytes) * sweeps};
                          const auto rounds = static_cast<cl_uint>(each / runner->group_size);
                          for (std::uint32_t sweep = 0; sweep < sweeps; ++sweep)
                            run.seconds +=
                                runner->launch(runner->kernel(updating), elements / each, {rounds});
                          return run;
                        }});

  for (const Resource cache : {Resource::l2, Resource::l1}) {
    const auto resident =
        static_cast<cl_uint>(std::min(resident_bytes(*runner, cache), runner->bytes) / element);
    if (resident < tile) continue;
    probes.all.push_back(
        {cache, [=](std::uint32_t rounds) {
           // Groups start far apart, so that those on one unit do not fetch for each other.
           return Run{static_cast<double>(runner->filling_groups * tile * element) * rounds,
                      runner->launch(runner->kernel(source), runner->filling_groups,
                                     {rounds, resident - 1, 37 * tile, tile})};
         }});
  }
}

}  // namespace

core::Probes Devices::make_probes(std::uint64_t device) const {
  cl_device_id found = device_at(device);
  if (found == nullptr) throw Error("the device is gone");
  const auto runner = std::make_shared<ProbeRunner>(found);
  core::Probes probes;
  for (const unsigned width : runner->is_cpu ? std::vector{8U, 16U} : std::vector{2U, 4U})
    add_memories(probes, runner, width);
  add_arithmetic(probes, runner, Resource::fp32, "float", nullptr);
  add_arithmetic(probes, runner, Resource::fp64, "double", "cl_khr_fp64");
  add_arithmetic(probes, runner, Resource::fp16, "half", "cl_khr_fp16");
  return probes;
}

}  // namespace gpuprof::opencl
