#include "backends/nvml/throttle_watch.hpp"

#include <string_view>

namespace gpuprof::nvml {
namespace {

// nvml.h is in a package of its own, so the little that is needed of it is declared here.
constexpr int sm_clock = 1;

struct Cause {
  unsigned long long bit;
  const char* words;
};
// Being idle, and clocks that someone has set on purpose, are not among them.
constexpr std::array known_causes{Cause{0x04, "the power cap"}, Cause{0x08, "a hardware slowdown"},
                                  Cause{0x10, "another GPU of its sync-boost group"},
                                  Cause{0x20 | 0x40, "its temperature"},
                                  Cause{0x80, "the power supply's brake"}};

template <class... Args>
bool succeeds(const SharedLibrary& library, const char* name, Args... args) {
  int (*function)(Args...) = nullptr;
  return library.bind(function, name) && function(args...) == 0;
}

std::string spelled(const Uuid& uuid) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text = "GPU";
  for (std::size_t at = 0; at < uuid.size(); ++at) {
    if (at == 0 || at == 4 || at == 6 || at == 8 || at == 10) text += '-';
    text += {digits[uuid[at] >> 4], digits[uuid[at] & 15]};
  }
  return text;
}

}  // namespace

ThrottleWatch::ThrottleWatch(const Uuid& uuid)
    : library_(SharedLibrary::load("libnvidia-ml.so.1")),
      started_(succeeds(library_, "nvmlInit_v2")) {
  if (started_ && !succeeds(library_, "nvmlDeviceGetHandleByUUID", spelled(uuid).c_str(), &device_))
    device_ = nullptr;
}

ThrottleWatch::~ThrottleWatch() {
  if (started_) succeeds(library_, "nvmlShutdown");  // it counts its users
}

std::string ThrottleWatch::causes() const {
  unsigned long long bits = 0;
  if (device_ == nullptr ||
      !(succeeds(library_, "nvmlDeviceGetCurrentClocksEventReasons", device_, &bits) ||
        succeeds(library_, "nvmlDeviceGetCurrentClocksThrottleReasons", device_, &bits)))
    return {};
  std::string text;
  for (const Cause& cause : known_causes) {
    if ((bits & cause.bit) != 0) text.append(text.empty() ? "" : " and ").append(cause.words);
  }
  unsigned now = 0;
  unsigned most = 0;
  if (!text.empty() && succeeds(library_, "nvmlDeviceGetClockInfo", device_, sm_clock, &now) &&
      succeeds(library_, "nvmlDeviceGetMaxClockInfo", device_, sm_clock, &most)) {
    text += ", at " + std::to_string(now) + " of " + std::to_string(most) + " MHz";
  }
  return text;
}

}  // namespace gpuprof::nvml
