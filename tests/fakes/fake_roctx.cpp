// A stand-in for libroctx64, of which there is no package: it passes each range to its hook.
#include "fakes/fake_roctx.hpp"

#include <atomic>

namespace {

struct Annotation {
  const char* message;
  std::uint64_t id;
};

std::atomic<int (*)(std::uint32_t, std::uint32_t, void*)> tracer{nullptr};

std::uint64_t notify(std::uint32_t operation, Annotation annotation) {
  if (const auto told = tracer.load()) told(6, operation, &annotation);
  return annotation.id;
}

}  // namespace

extern "C" void roctxRegisterTracerCallback(int (*function)(std::uint32_t, std::uint32_t, void*)) {
  tracer = function;
}

int roctxRangePushA(const char* message) {
  return static_cast<int>(notify(1, {message, 0}));
}
int roctxRangePop() {
  return static_cast<int>(notify(2, {}));
}

std::uint64_t roctxRangeStartA(const char* message) {
  static std::atomic<std::uint64_t> last{0};
  return notify(3, {message, ++last});
}

void roctxRangeStop(std::uint64_t id) {
  notify(4, {nullptr, id});
}
