// What stands in for kernels: the runtime's own for copies and fills, and those of our tests.
#include <dlfcn.h>

#include <algorithm>
#include <tuple>

#include "simulated_hsa/machine.hpp"

namespace simulated_hsa {
namespace {

/// Reads a kernel's arguments in order.
class Arguments {
 public:
  explicit Arguments(const char* start) : start_(start) {}

  template <class T>
  T next() {
    constexpr std::size_t size =
        sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a pointer
    offset_ = (offset_ + size - 1) / size * size + size;
    T value{};
    std::memcpy(&value, start_ + offset_ - size, size);
    return value;
  }

 private:
  const char* start_;
  std::size_t offset_ = 0;
};

/// The runtime's kernels changed their arguments after 6.0. This symbol came with 6.2.
bool has_older_kernels() {
  static const bool older = [] {
    void* runtime = dlopen("libamdhip64.so.6", RTLD_LAZY | RTLD_NOLOAD);
    return runtime != nullptr && dlsym(runtime, "hipGetProcAddress") == nullptr;
  }();
  return older;
}

void copy(char* to, const char* from, std::uint64_t bytes, Entry& entry) {
  std::memmove(to, from, bytes);
  entry.kind = "copy";
  entry.bytes = bytes;
  entry.from = owner_of(from);
  entry.to = owner_of(to);
}

void fill(char* start, std::uint64_t bytes, const char* pattern, std::uint64_t pattern_bytes,
          Entry& entry) {
  for (std::uint64_t at = 0; at < bytes; at += pattern_bytes)
    std::memcpy(start + at, pattern, pattern_bytes);
  entry.kind = "fill";
  entry.bytes = bytes;
  entry.to = owner_of(start);
}

void copy_buffer(Arguments in, bool aligned, Entry& entry) {
  const auto* from = in.next<const char*>();
  auto* to = in.next<char*>();
  if (!has_older_kernels() && !aligned) return copy(to, from, in.next<std::uint64_t>(), entry);
  const auto from_offset = in.next<std::uint64_t>();
  const auto to_offset = in.next<std::uint64_t>();
  const auto size = in.next<std::uint64_t>();
  const auto last = in.next<std::uint32_t>();
  if (aligned) return copy(to + to_offset * last, from + from_offset * last, size * last, entry);
  // Words and a remainder, or with a remainder of 8, bytes.
  copy(to + to_offset, from + from_offset, last == 8 ? size : 4 * (size - 1) + last, entry);
}

void fill_buffer(Arguments in, Entry& entry) {
  if (!has_older_kernels()) {
    auto* start = in.next<char*>();
    const auto* pattern = in.next<const char*>();
    const std::uint64_t units = in.next<std::uint32_t>();
    const std::uint64_t unit = in.next<std::uint32_t>();
    return fill(start, in.next<char*>() - start, pattern, units * unit, entry);
  }
  // Of four pointers, the one that is set gives the size of a unit.
  char* start = nullptr;
  std::uint64_t unit = 0;
  for (const std::uint64_t size : {1, 2, 4, 8}) {
    if (auto* given = in.next<char*>()) std::tie(start, unit) = std::pair(given, size);
  }
  if (start == nullptr) return;
  const auto* pattern = in.next<const char*>();
  const std::uint64_t pattern_bytes = in.next<std::uint32_t>() * unit;
  const std::uint64_t offset = in.next<std::uint64_t>() * unit;
  fill(start + offset, in.next<std::uint64_t>() * pattern_bytes, pattern, pattern_bytes, entry);
}

/// Of examples/vector_add_hip.hip.
void add(Arguments in) {
  const auto* a = in.next<const float*>();
  const auto* b = in.next<const float*>();
  auto* sum = in.next<float*>();
  const auto* bounds = in.next<const int*>();
  for (int index = bounds[0]; index < bounds[1]; ++index) sum[index] = a[index] + b[index];
}

/// Of tests/backends/rocm/kernels.hip.
void tagged(Arguments in, Entry& entry) {
  entry.tag = in.next<std::int32_t>();
  const int* go = in.next<const int*>();
  wait_until([&] { return go == nullptr || __atomic_load_n(go, __ATOMIC_ACQUIRE) != 0; });
}

}  // namespace

void imitate(const std::string& kernel, const char* arguments, Entry& entry) {
  Arguments in(arguments);
  if (kernel == "__amd_rocclr_copyBuffer" || kernel == "__amd_rocclr_copyBufferAligned")
    return copy_buffer(in, kernel.ends_with("Aligned"), entry);
  if (kernel == "__amd_rocclr_fillBufferAligned") return fill_buffer(in, entry);

  entry.kind = "kernel";
  entry.name = kernel;
  if (kernel == "add") add(in);
  if (kernel.find("tagged") != std::string::npos) tagged(in, entry);
  if (kernel == "gpuprof_increment")
    std::for_each_n(in.next<std::uint32_t*>(), entry.items[0], [](std::uint32_t& word) { ++word; });
  std::this_thread::sleep_for(std::chrono::microseconds(20));
}

}  // namespace simulated_hsa
