#include <gpuprof/range.hpp>

#include <array>
#include <atomic>

#include "backends/rocm/hook.hpp"
#include "core/record/buffer.hpp"
#include "core/record/scopes.hpp"

namespace gpuprof::rocm {
namespace {

// From roctracer_roctx.h.
constexpr std::uint32_t roctx_domain = 6;
enum Operation : std::uint32_t { push = 1, pop = 2, start = 3, stop = 4 };
struct Annotation {
  const char* message;
  std::uint64_t id;
};

/// roctx chooses a range's id, so the open ones are kept here: in a lock-free hash table.
class OpenRanges {
 public:
  bool add(std::uint64_t id, RangeHandle range) {
    for (std::size_t step = 0; step < reach; ++step) {
      Slot& slot = slots_[(id + step) % slots_.size()];
      if (std::uint64_t none = 0; slot.id.compare_exchange_strong(none, id)) {
        slot.range = range.value;
        return true;
      }
    }
    return false;
  }

  RangeHandle take(std::uint64_t id) {
    for (std::size_t step = 0; step < reach && id != 0; ++step) {
      Slot& slot = slots_[(id + step) % slots_.size()];
      if (slot.id != id) continue;
      const RangeHandle range{slot.range.exchange(0)};
      slot.id = 0;
      return range;
    }
    return {};
  }

 private:
  static constexpr std::size_t reach = 256;
  struct Slot {
    std::atomic<std::uint64_t> id;
    std::atomic<std::uint64_t> range;
  };
  std::array<Slot, 4096> slots_{};
};
OpenRanges open_ranges;

int on_annotation(std::uint32_t domain, std::uint32_t operation, void* data) {
  if (domain != roctx_domain || data == nullptr) return -1;
  const Annotation& annotation = *static_cast<const Annotation*>(data);
  const auto name = [&] {
    return annotation.message != nullptr && *annotation.message != 0 ? annotation.message
                                                                     : "(unnamed)";
  };
  if (operation == push) core::push_foreign_range(&open_ranges, name);
  if (operation == pop) core::pop_foreign_range(&open_ranges);
  if (operation == stop) detail::end_range(open_ranges.take(annotation.id));
  if (operation == start && core::wants_foreign_scopes() &&
      !open_ranges.add(annotation.id, detail::begin_range(name())))
    core::Buffer::count_loss(core::Buffer::window(), core::LossCause::links);
  return 0;
}

}  // namespace

void hook_roctx() {
  void (*register_tracer)(Tracer) = nullptr;
  if (SharedLibrary::find_loaded_like("libroctx64")
          .bind(register_tracer, "roctxRegisterTracerCallback"))
    register_tracer(on_annotation);
}

}  // namespace gpuprof::rocm
