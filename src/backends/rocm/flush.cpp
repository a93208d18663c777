#include "backends/rocm/correlation_tracker.hpp"

#include <array>
#include <bit>
#include <thread>

#include "base/library_call.hpp"

namespace gpuprof::rocm {
namespace {

using namespace std::chrono_literals;

/// Packed into a stream callback's one pointer of user data.
struct Ticket {
  std::uint32_t owner;  // a window, or a device
  std::uint32_t number;
};

using Callback = void (*)(void* stream, int status, void* ticket);

/// Makes the device current. False in a capture, where our calls would ruin the program's graph.
bool may_use(const Hip& hip, int device, void* stream) {
  int relaxed = 2;  // so that another thread's capture does not forbid our calls
  hip.call("hipThreadExchangeStreamCaptureMode", &relaxed);
  int capturing = 1;
  return hip.call("hipSetDevice", device) == 0 &&
         hip.call("hipStreamIsCapturing", stream, &capturing) == 0 && capturing == 0;
}

bool add_callback(const Hip& hip, int device, void* stream, Callback callback, Ticket ticket) {
  return may_use(hip, device, stream) &&
         hip.call("hipStreamAddCallback", stream, callback, std::bit_cast<void*>(ticket), 0U) == 0;
}

void post_result(Ticket ticket, bool done) {
  Hook::inbox.post([&] {
    return Message{static_cast<core::WindowId>(ticket.owner), Flushed{ticket.number, done}};
  });
}

}  // namespace

void flush_stream(const Hip& hip, core::WindowId window,
                  const CorrelationTracker::Flush& flush) noexcept {
  const Hook::OwnCalls own;
  const Stream& stream = flush.stream;
  const Ticket ticket{raw(window), flush.ticket};
  const Hook::FlushGuard guard(stream.handle);
  if (!guard) return post_result(ticket, false);
  // Destroying a stream has flushed it.
  if (stream.device < 0 ||
      (stream.handle != nullptr && hip.device_of_stream(stream.handle) != stream.device))
    return post_result(ticket, true);
  const Callback reached = [](void*, int, void* data) {
    post_result(std::bit_cast<Ticket>(data), true);
  };
  if (!add_callback(hip, stream.device, stream.handle, reached, ticket)) post_result(ticket, false);
}

void await_records(const Hip& hip, void* stream) noexcept {
  static std::atomic<std::uint32_t> last_number{0};
  static std::array<std::atomic<std::uint32_t>, 64> passed{};
  const Callback reached = [](void*, int, void* data) {
    const std::uint32_t number = std::bit_cast<Ticket>(data).number;
    passed[number % passed.size()] = number;
  };
  const LibraryCall library_call;
  int mode = 2;  // relaxed, and then the thread's own again
  hip.call("hipThreadExchangeStreamCaptureMode", &mode);
  int capturing = 1;
  hip.call("hipStreamIsCapturing", stream, &capturing);
  const auto deadline = std::chrono::steady_clock::now() + 2s;
  // The first callback may overtake an earlier batch, but the second cannot.
  for (int round = 0; round < 2 && capturing == 0; ++round) {
    const Ticket ticket{0, ++last_number};
    if (hip.call("hipStreamAddCallback", stream, reached, std::bit_cast<void*>(ticket), 0U) != 0)
      break;
    while (passed[ticket.number % passed.size()] < ticket.number &&
           std::chrono::steady_clock::now() < deadline)
      std::this_thread::sleep_for(20us);
  }
  hip.call("hipThreadExchangeStreamCaptureMode", &mode);
}

void wait_for_default_stream(const Hip& hip, int device) noexcept {
  const Hook::OwnCalls own;
  if (may_use(hip, device, nullptr)) hip.call("hipStreamSynchronize", static_cast<void*>(nullptr));
}

bool flush_default_streams(const Hip& hip, const Runtime& runtime) noexcept {
  static std::atomic<std::uint32_t> last_number{0};
  static std::array<std::atomic<std::uint32_t>, 256> passed{};
  const Callback reached = [](void*, int, void* data) {
    const auto ticket = std::bit_cast<Ticket>(data);
    passed[ticket.owner % passed.size()] = ticket.number;
  };
  const Hook::OwnCalls own;
  for (std::uint32_t device = 0; device < runtime.devices.size(); ++device) {
    // On an unused device this would compile the runtime's kernels, which crashes during an exit.
    if (!Hook::had_commands(device)) continue;
    const Ticket ticket{device, ++last_number};
    if (!add_callback(hip, static_cast<int>(device), nullptr, reached, ticket)) return false;
    for (int waited = 0; passed[device % passed.size()] != ticket.number; ++waited) {
      if (waited == 200) return false;
      std::this_thread::sleep_for(1ms);
    }
  }
  // The batches of the streams that it waited for may come later.
  std::this_thread::sleep_for(10ms);
  return true;
}

}  // namespace gpuprof::rocm
