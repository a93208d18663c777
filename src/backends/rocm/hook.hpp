// The callback in HIP's one slot for a tracer. It has no argument of ours, so its state is global.
#pragma once

#include <gpuprof/options.hpp>

#include <atomic>
#include <variant>

#include "backends/rocm/hip_library.hpp"
#include "backends/rocm/layout.hpp"
#include "base/inbox.hpp"
#include "core/record/getter_limit.hpp"

namespace gpuprof::rocm {

struct Stream {
  int device = 0;
  void* handle = nullptr;    // null for a default stream
  std::uint32_t thread = 0;  // whose per-thread default stream it is
  std::size_t branch = 0;    // of a graph, if that runs beside the stream which launched it

  auto operator<=>(const Stream&) const = default;
};

/// A call that uses a stream has begun.
struct Entered {
  std::uint64_t correlation = 0;
  Role role = Role::other;
  Stream stream;
  std::uint64_t event = 0;
  core::LaunchConfigDef config;  // as far as the arguments say
  core::MaybeCount bytes;
  std::uint64_t graph = 0;
};

/// A call that launches work, or that waits for a device, has returned.
struct Returned {
  std::uint64_t correlation = 0;
  std::uint64_t commands = 0;  // for which records will come; a graph counts as one
  std::string kernel;
  core::MaybeCount registers;
  core::MaybeCount static_shared_bytes;
};

/// The runtime's record of a command. It may come before its call has returned.
struct Finished {
  std::uint64_t correlation = 0;
  std::uint32_t command = 0;  // in OpenCL's codes, which the runtime uses inside
  bool is_kernel = false;
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;
  std::uint32_t node = 0;
  std::uint64_t queue = 0;
  std::string kernel;
  std::uint64_t bytes = 0;
};

/// A call gave a copy engine some work or, with an end, the runtime read that work's times.
struct EngineCopy {
  std::uint64_t correlation = 0;
  std::uint64_t signal = 0;
  std::uint64_t end_ns = 0;
};

/// The result of flushing one stream.
struct Flushed {
  std::uint32_t ticket = 0;
  bool done = false;  // or else it must be tried again
};

/// From the hook, on the program's and the runtime's threads, to the correlation tracker.
struct Message {
  core::WindowId window{};
  std::variant<Entered, Returned, Finished, EngineCopy, Flushed> content;
};

/// The command of a graph's node whose packet HIP prepared as it instantiated the graph.
inline constexpr std::uint32_t graph_node_command = 0x11f1;

/// What can be queried only once the program has started the runtime. It never changes.
struct Runtime {
  struct Call {
    std::string name;
    CallLayout layout;
    std::unique_ptr<core::GetterLimit> getter;  // null for other calls
    mutable detail::Site site{};
  };

  Version version;
  std::string version_text;
  std::vector<HipDevice> devices;
  std::optional<Layout> layout;  // without one, calls are not traced
  std::vector<Call> calls;       // by id
  bool loses_graph_kernels = false;

  /// Starts the runtime.
  static Runtime ask(const Hip& library);
};

class Hook {
 public:
  /// Takes HIP's one tracer slot, even from another tool. `library` must never be destroyed.
  static void install(const Hip& library);

  /// Null until the program has made a call that was to be recorded.
  static const Runtime* runtime();

  static void open(core::Sink sink, ApiCalls calls);
  /// Later calls are not recorded, but the records of earlier ones still come.
  static void stop();
  static void close();
  static void forget_after_fork() noexcept;

  /// Each call up to this one is in the inbox, once none is entering. Without a layout, it grows
  /// with the calls all the same.
  static inline std::atomic<std::uint64_t> last_correlation{0};
  static inline std::atomic<int> entering_calls{0};
  /// Without a layout: whether a thread made a command while this device was its own.
  static bool had_commands(std::size_t device);
  /// Without a layout: the window's commands whose records have not come. Graphs are not counted.
  static std::uint64_t undelivered_commands();
  /// Without a layout: whether a graph was launched after the last hipDeviceSynchronize.
  static bool has_unawaited_graph();
  static inline Inbox<Message> inbox;
  /// Does nothing outside a window.
  static void post_engine_copy(const EngineCopy& copy);

  /// What the calling thread is doing, as the HSA calls that it makes need to know.
  struct Enclosing {
    bool is_gpuprof = false;
    bool is_hip = false;
    std::uint64_t correlation = 0;  // of a HIP call that is being recorded
  };
  static Enclosing enclosing_call();

  /// While this exists, the thread's calls are gpuprof's own, and are not recorded.
  class OwnCalls {
   public:
    OwnCalls();
    OwnCalls(const OwnCalls&) = delete;
    OwnCalls& operator=(const OwnCalls&) = delete;
    ~OwnCalls();

    /// Whether one of them reached the hook, which shows that it still has the slot.
    static bool reached_hook();
  };

  /// While this exists and is true, no thread is destroying that stream or starting a capture.
  class FlushGuard {
   public:
    explicit FlushGuard(void* stream);
    FlushGuard(const FlushGuard&) = delete;
    FlushGuard& operator=(const FlushGuard&) = delete;
    ~FlushGuard();
    explicit operator bool() const { return held_; }

   private:
    bool held_;
  };
};

/// HIP 7.2 crashes if a stream is destroyed while another thread delivers its records to a tracer.
/// This waits until they have come, on the thread that is about to destroy it.
void await_records(const Hip& hip, void* stream) noexcept;

/// From now on, each use of a copy engine by HIP comes to the hook's inbox.
void watch_copy_engines(const Hip& hip);

/// Makes the program's roctx ranges scopes, if it has loaded libroctx64.
void hook_roctx();

}  // namespace gpuprof::rocm
