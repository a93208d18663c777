#include "core/window.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <thread>

#include "core/host_clock.hpp"
#include "core/thread_names.hpp"

namespace gpuprof::core {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t pair_interval_ns = 100'000'000;

void set_recording(bool on) {
  __atomic_store_n(&detail::recording_flag, on ? 1U : 0U, __ATOMIC_SEQ_CST);
}

void note_process(WindowId window) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  Journal::note(window, WindowBegin{static_cast<std::uint64_t>(getpid()), monotonic_ns(),
                                    read_clock_ns(CLOCK_REALTIME), host.data(),
                                    program_invocation_short_name});
}

struct SpillFailed {};

}  // namespace

template <class Step>
bool Window::attempt(Backend& backend, Step&& step) {
  try {
    step();
    return true;
  } catch (const std::exception& error) {
    const std::string name(backend.describe().name);
    failure_ = "The " + name + " backend failed: " + error.what();
    diagnose({"backend_failed", Severity::error, name, failure_,
              "Run `gpuprof doctor`, or leave the backend out with Options::backends."});
    return false;
  }
}

Window::Window(Options options, const std::vector<Backend*>& backends,
               const std::vector<Diagnostic>& diagnostics)
    : options_(std::move(options)), capture_(std::make_shared<Capture>(options_.memory_bytes)) {
  const ClockDef clock = HostClock::restart();
  id_ = Buffer::open();
  Journal::open(id_);
  note_process(id_);
  Journal::note(id_, clock);
  pair_host_clock();
  note_chosen_thread_names(id_);
  for (const Diagnostic& diagnostic : diagnostics) diagnose(diagnostic);

  std::uint32_t sources = 0;
  for (Backend* backend : backends) {
    SourceDef source = backend->describe();
    source.id = SourceId{++sources};
    Journal::note(id_, source);
    if (attempt(*backend, [&] { backend->start({id_, source.id}, options_); })) {
      backends_.push_back(backend);
    }
  }
}

Window::~Window() {
  set_recording(false);
  if (Buffer::window() == id_) Buffer::close([](ThreadId, std::string_view) {});
}

void Window::start() {
  Journal::note(id_, WindowStart{HostClock::now()});
  set_recording(true);
}

void Window::pair_host_clock() {
  const ClockPair pair = measure_pair(ClockId::host, HostClock::now);
  last_pair_ns_ = pair.monotonic_ns;
  Journal::note(id_, pair);
}

void Window::store_notes() {
  for (const Loss& loss : Buffer::take_losses()) Journal::note(id_, loss);
  capture_->append_in_memory(ThreadId::none, Journal::take());
}

std::chrono::microseconds Window::tick() noexcept {
  try {
    {
      const std::lock_guard lock(polling_);
      for (Backend* backend : backends_) attempt(*backend, [&] { backend->poll(); });
    }
    if (monotonic_ns() - last_pair_ns_ >= pair_interval_ns) pair_host_clock();
    // With nowhere to spill, records stay in the buffer, which then drops and counts new ones.
    if (!capture_->spill_error().empty()) return 10ms;
    store_notes();
    const std::size_t drained = Buffer::drain([&](ThreadId thread, std::string_view records) {
      if (!capture_->spill_error().empty()) throw SpillFailed{};
      capture_->append(thread, records);
    });
    return drained >= Chunk::capacity ? 1ms : 10ms;
  } catch (...) {
    return 10ms;  // out of memory or disk; what was not taken stays in the buffer
  }
}

void Window::stop() {
  set_recording(false);
  const Stamp stopped = HostClock::now();
  // The cap keeps "for ever" from overflowing the clock.
  const auto deadline = std::chrono::steady_clock::now() +
                        std::min<std::chrono::milliseconds>(options_.stop_timeout, 87600h);
  std::vector<Backend*> backends;
  {
    const std::lock_guard lock(polling_);
    backends.swap(backends_);
  }
  for (Backend* backend : backends) attempt(*backend, [&] { backend->stop(); });
  Journal::note(id_, WindowStop{stopped});

  std::vector<Backend*> waiting = backends;
  for (auto pause = 20us;; pause = std::min(pause * 2, 1000us)) {
    std::erase_if(waiting, [&](Backend* backend) {
      bool done = true;
      attempt(*backend, [&] { done = backend->collect(); });
      return done;
    });
    if (waiting.empty() || std::chrono::steady_clock::now() >= deadline) break;
    std::this_thread::sleep_for(pause);
  }
  for (Backend* backend : backends) attempt(*backend, [&] { backend->finish(); });
}

std::shared_ptr<const Capture> Window::close() {
  pair_host_clock();
  if (!capture_->spill_error().empty()) {
    diagnose({"spill_failed", Severity::info, "core",
              "The capture outgrew Options::memory_bytes, and gpuprof " + capture_->spill_error() +
                  ". From then on it kept only what the buffer could hold.",
              "Point TMPDIR at a folder with free space, or raise Options::memory_bytes."});
  }
  store_notes();  // ahead of the records, where a cut file still has them
  // Not to the file: this is the application's thread, which a file size limit would kill.
  Buffer::close([&](ThreadId thread, std::string_view records) {
    capture_->append_in_memory(thread, records);
  });
  Journal::note(id_, WindowEnd{});
  store_notes();
  Journal::open(WindowId::none);
  return capture_;
}

}  // namespace gpuprof::core
