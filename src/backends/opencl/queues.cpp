#include "backends/opencl/queues.hpp"

#include <new>

namespace gpuprof::opencl {
namespace {

constexpr int bucket_bits = 8;
std::array<std::atomic<Queue*>, std::size_t{1} << bucket_bits> buckets{};
std::atomic<std::uint64_t> last_serial{0};
std::atomic<bool> saw_cpu{false};

std::atomic<Queue*>& bucket_of(cl_command_queue handle) {
  return buckets[(reinterpret_cast<std::uintptr_t>(handle) * 0x9e3779b97f4a7c15U) >>
                 (64 - bucket_bits)];
}

cl_device_id root_of(const Dispatch& cl, cl_device_id device) {
  while (device != nullptr) {
    auto* parent =
        info<cl_device_id>(cl.clGetDeviceInfo, device, cl_device_info{CL_DEVICE_PARENT_DEVICE})
            .value_or(nullptr);
    if (parent == nullptr) break;
    device = parent;
  }
  return device;
}

}  // namespace

Queue* Queue::find(cl_command_queue handle) noexcept {
  Queue* queue = bucket_of(handle).load(std::memory_order_acquire);
  while (queue != nullptr && queue->handle_ != handle) queue = queue->next_;
  return queue;
}

Queue* Queue::find_or_add(cl_command_queue handle) noexcept {
  Queue* added = nullptr;
  for (auto& bucket = bucket_of(handle);;) {
    Queue* head = bucket.load(std::memory_order_acquire);
    if (Queue* known = find(handle)) {
      delete added;
      return known;
    }
    if (added == nullptr) added = new (std::nothrow) Queue(handle);
    if (added == nullptr) return nullptr;
    added->next_ = head;
    if (bucket.compare_exchange_strong(head, added)) return added;
  }
}

void Queue::query_properties() {
  const Dispatch& cl = NextTables::of(handle_);
  const auto ask = [&]<class T>(T fallback, cl_command_queue_info name) {
    return info<T>(cl.clGetCommandQueueInfo, handle_, name).value_or(fallback);
  };
  own_device_ = ask(cl_device_id{}, CL_QUEUE_DEVICE);
  device_ = root_of(cl, own_device_);
  context_ = ask(cl_context{}, CL_QUEUE_CONTEXT);
  flags_ = ask(cl_command_queue_properties{}, CL_QUEUE_PROPERTIES);
  if (cl_device_id device = device_) {
    const auto type =
        info<cl_device_type>(cl.clGetDeviceInfo, device, cl_device_info{CL_DEVICE_TYPE});
    on_cpu_ = (type.value_or(0) & CL_DEVICE_TYPE_CPU) != 0;
    if (on_cpu_) saw_cpu = true;
  }
}

bool Queue::any_on_cpu() {
  return saw_cpu;
}

Queue* Queue::of(cl_command_queue handle) noexcept {
  Queue* queue = find_or_add(handle);
  if (queue == nullptr || queue->references_.load(std::memory_order_acquire) > 0) return queue;
  // Made before the hooks, or by a vendor's extension. Several threads may get here, with equal
  // results.
  queue->query_properties();
  queue->forced_ = false;
  if (queue->seen_created_.exchange(false)) queue->serial_ = 0;
  if (std::uint64_t none = 0; queue->serial_ == 0)
    queue->serial_.compare_exchange_strong(none, ++last_serial);
  queue->references_ = 1;
  return queue;
}

void Queue::created(cl_command_queue handle, bool forced,
                    std::optional<std::span<const cl_queue_properties>> given) noexcept {
  Queue* queue = find_or_add(handle);
  if (queue == nullptr) return;
  queue->query_properties();
  queue->serial_ = ++last_serial;
  queue->forced_ = forced;
  queue->seen_created_ = true;
  queue->given_count_ = forced && given ? static_cast<int>(given->size()) : -1;
  for (int index = 0; index < queue->given_count_; ++index) {
    queue->given_[static_cast<std::size_t>(index)] = (*given)[static_cast<std::size_t>(index)];
  }
  queue->references_ = 1;
}

std::optional<std::size_t> Queue::given_properties(
    std::array<cl_queue_properties, max_properties>& list) const {
  const int count = given_count_;
  if (count < 0) return std::nullopt;
  for (std::size_t index = 0; index < max_properties; ++index) list[index] = given_[index];
  return count;
}

void Queue::note_release() {
  std::unique_lock lock(lock_);
  unflushed_ = false;
  lock.unlock();
  if (alive()) references_.fetch_sub(1, std::memory_order_relaxed);
}

void Queue::forget_use() noexcept {
  for (const auto& bucket : buckets) {
    for (Queue* queue = bucket.load(); queue != nullptr; queue = queue->next_) {
      queue->unflushed_ = false;
      queue->lock_.unlock();
    }
  }
}

void Queue::flush_used() {
  for (const auto& bucket : buckets) {
    for (Queue* queue = bucket.load(); queue != nullptr; queue = queue->next_) {
      // An unflushed queue has not been released since its last command, so it still exists.
      std::unique_lock lock(queue->lock_);
      if (!queue->unflushed_.exchange(false)) continue;
      const Dispatch& cl = NextTables::of(queue->handle_);
      cl.clRetainCommandQueue(queue->handle_);
      lock.unlock();
      cl.clFlush(queue->handle_);
      cl.clReleaseCommandQueue(queue->handle_);
    }
  }
}

}  // namespace gpuprof::opencl
