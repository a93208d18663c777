#include "backends/opencl/kernel_facts.hpp"

namespace gpuprof::opencl {
namespace {

struct Question {
  cl_kernel kernel = nullptr;
  cl_device_id device = nullptr;
  core::WindowId window{};  // outside one, nobody calls forget_kernels
  std::uint64_t era = 0;

  bool operator==(const Question&) const = default;
};

/// It has no destructor, since other threads may enqueue while the process exits.
struct alignas(64) Answer {
  SpinLock lock;  // whoever finds it locked asks the driver instead
  Question question;
  core::MaybeCount local_memory_bytes;
  std::size_t name_size = 0;
  std::array<char, 128> name{};
};

constexpr int answer_bits = 7;
std::array<Answer, 1 << answer_bits> answers;
std::atomic<std::uint64_t> current_era{0};

}  // namespace

void describe_kernel(Command& command, cl_kernel kernel) {
  const Question question{kernel, command.queue.own_device, command.window,
                          current_era.load(std::memory_order_relaxed)};
  Answer& answer =
      answers[reinterpret_cast<std::uintptr_t>(kernel) * 0x9e3779b97f4a7c15U >> (64 - answer_bits)];
  const std::unique_lock ours(answer.lock, std::try_to_lock);
  if (ours && answer.question == question) {
    command.name.append(answer.name.data(), answer.name_size);
    command.config.local_memory_bytes = answer.local_memory_bytes;
    return;
  }

  const Dispatch& cl = *command.cl;
  command.name = text_info(cl.clGetKernelInfo, kernel, cl_kernel_info{CL_KERNEL_FUNCTION_NAME});
  command.config.local_memory_bytes =
      info<cl_ulong>(cl.clGetKernelWorkGroupInfo, kernel, question.device,
                     cl_kernel_work_group_info{CL_KERNEL_LOCAL_MEM_SIZE});
  if (!ours || command.name.empty() || command.name.size() > answer.name.size()) return;
  answer.question = question;
  answer.local_memory_bytes = command.config.local_memory_bytes;
  answer.name_size = command.name.copy(answer.name.data(), answer.name.size());
}

// Relaxed: a program orders a kernel's change before its next launch, and the driver's allocator a
// release before the reuse of its address.
void forget_kernels() noexcept {
  current_era.fetch_add(1, std::memory_order_relaxed);
}

}  // namespace gpuprof::opencl
