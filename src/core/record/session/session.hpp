#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "core/record/session/drain_thread.hpp"
#include "core/record/session/window.hpp"

namespace gpuprof::session {

/// The recorder: a set of backends, and at most one open window. That window may serve the program,
/// a recording of the whole process, or both. Safe from any thread.
/// The buffer is global, so only one session of a process may record at a time.
class Session {
 public:
  using CapturePtr = std::shared_ptr<const core::Capture>;
  using MakeStore = std::function<std::shared_ptr<core::Store>()>;

  explicit Session(core::Backends backends) : backends_(std::move(backends)) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // The program's own windows. Without one, a capture holds only a diagnostic.

  Status prepare(const Options& options);
  Status start(const Options& options);
  CapturePtr snapshot(std::chrono::milliseconds wait);
  CapturePtr stop();
  Status detach();
  /// Only the backend of that name, if there is one; otherwise all.
  std::vector<BackendInfo> inspect(std::string_view name = {});

  // For benchmarks, self-tests and peaks.

  /// Whether the work launched so far in the program's window finished in time; empty without one.
  std::optional<bool> wait_for_device(std::chrono::milliseconds timeout);
  /// As core::Backend's namesakes.
  std::unique_ptr<core::DeviceControl> control(std::string_view backend, std::uint64_t device);
  std::vector<std::function<void()>> thread_settings();
  std::unique_ptr<core::Workload> workload(std::string_view backend, std::uint64_t device);
  core::Probes probes(std::string_view backend, std::uint64_t device);
  std::vector<Metric> metrics(const std::string& chip);

  // The recording of the whole process.

  /// From now on, every window also goes to a store of its own from `make_store`.
  void record_process(const Options& options, MakeStore make_store);
  /// Whether the process wants a window open, besides those that the program opens.
  void keep_window_open(bool wanted);
  /// Attaches a backend whose API the program is starting. Empty if the session stayed busy.
  std::optional<std::vector<Diagnostic>> attach_on_use(std::string_view name);
  /// What the open window's store for the process holds; null if there is none.
  CapturePtr process_snapshot();
  /// A window of the program's own goes on, unless the process is exiting.
  void end_process_recording(const core::Ending& ending);

  // The windows of always-on mode. They give way to all others, and `profiling()` is false in them.

  /// Checks the options, and attaches the backends that cost nothing outside a window.
  Status prepare_background(const Options& options);
  /// Why the backends in use could not let go after a window, or nothing.
  std::string obstacle_to_background(const Options& options, bool at_quiet_points);
  /// Whether such a window would have to attach a backend that slows the program.
  bool background_attaches(const Options& options);
  /// False if another window is open.
  bool open_background(const Options& options, std::shared_ptr<core::Store> store);
  /// False if it gave way to another meanwhile.
  bool close_background(const core::Ending& ending);
  /// Whether a backend slows the program, and not for a window.
  bool lingers();
  /// Whether such a window has ever attached such a backend.
  bool has_slowed() const { return has_slowed_; }

  /// Whether the program has a window open that goes to a file.
  bool streaming() const { return streaming_; }

  /// Ends background work for good, before the vendors' libraries shut down at exit.
  void halt() noexcept;

  /// In a forked child: stops recording. The object must then be neither used nor destroyed.
  void abandon() noexcept;

 private:
  class Lock;
  struct Attached {
    std::vector<core::Backend*> backends;
    std::vector<Diagnostic> diagnostics;
    Status status;
  };
  struct OwnWindow {
    Options options;
    std::shared_ptr<core::Store> store;
    std::vector<core::Backend*> backends;
    std::optional<core::Window::Marks> from;  // set if it lies inside the process's window
    bool warned_of_second_start = false;
  };

  /// Needs no lock, since the list of backends never changes. Starting a driver may call back.
  core::Backend* backend_named(std::string_view name) const;
  /// Those that the options want and, if that is given, are `chosen`.
  Attached attach(const Options& options, const std::function<bool(core::Backend&)>& chosen = {});
  void set_up(const Options& options);
  void open_window(const Options& options, core::Stores stores, Attached& attached);
  void open_process_window();
  void open_slice(OwnWindow& own, Attached& attached);
  void hide_other_sources(const OwnWindow& own);
  void close_window(const core::Ending& ending);
  std::vector<core::Backend*> in_use(const Options& options);
  void make_background_give_way();

  std::mutex mutex_;
  std::atomic<int> lock_holder_{0};
  core::Backends backends_;
  std::optional<core::Window> window_;
  std::optional<core::DrainThread> drain_thread_;
  std::atomic<core::DrainThread*> started_drain_thread_{
      nullptr};  // for halt, which must not wait for mutex_

  std::optional<OwnWindow> own_;
  bool in_background_ = false;
  std::atomic<bool> has_slowed_{false};
  std::atomic<bool> streaming_{false};

  Options process_options_;
  MakeStore make_process_store_;
  std::shared_ptr<core::Store> process_store_;
  bool process_wants_window_ = false;
  std::vector<const core::Backend*> used_;
};

/// A capture of no window that holds one error.
Session::CapturePtr capture_of_error(std::string_view code, std::string_view message,
                                     std::string_view fix);

}  // namespace gpuprof::session
