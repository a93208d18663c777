#include "core/session.hpp"

#include <algorithm>

#include "core/host_clock.hpp"
#include "core/thread_names.hpp"

namespace gpuprof::core {
namespace {

constexpr std::size_t min_buffer_bytes = 2 * Chunk::capacity;
constexpr std::size_t max_buffer_bytes = std::size_t{4} << 30;

bool names(const Options& options, std::string_view backend) {
  return std::ranges::find(options.backends, backend) != options.backends.end();
}

void check_names(const Options& options, const Backends& backends,
                 std::vector<Diagnostic>& diagnostics) {
  std::string known;
  for (const auto& backend : backends) known.append(backend->describe().name).append(", ");
  for (const std::string& name : options.backends) {
    const auto has_name = [&](const auto& backend) { return backend->describe().name == name; };
    if (name != "none" && std::ranges::none_of(backends, has_name)) {
      diagnostics.push_back({"unknown_backend", Severity::error, "core",
                             "There is no backend named \"" + name + "\".",
                             "Choose from " + known + "none."});
    }
  }
}

}  // namespace

Session::~Session() {
  if (window_) stop();
}

Session::Attached Session::attach(const Options& options) {
  Attached attached;
  if (options.buffer_bytes < min_buffer_bytes || options.buffer_bytes > max_buffer_bytes) {
    attached.status = {Status::Code::failed, "Options::buffer_bytes is " +
                                                 std::to_string(options.buffer_bytes) +
                                                 ", and must be between 64 KiB and 4 GiB."};
    return attached;
  }
  HostClock::calibrate();
  Buffer::reserve(options.buffer_bytes);
  if (!ticker_) started_ticker_ = &ticker_.emplace();

  check_names(options, backends_, attached.diagnostics);
  for (const auto& backend : backends_) {
    const std::string name(backend->describe().name);
    const bool requested = names(options, name);
    if (!requested && !options.backends.empty()) continue;
    try {
      if (backend->attach(requested, attached.diagnostics))
        attached.backends.push_back(backend.get());
    } catch (const std::exception& error) {
      attached.diagnostics.push_back({"backend_failed", Severity::error, name,
                                      "The " + name + " backend failed: " + error.what(),
                                      "Run `gpuprof doctor`."});
    }
  }
  for (const Diagnostic& diagnostic : attached.diagnostics) {
    if (diagnostic.severity == Severity::info) continue;
    attached.status.code = Status::Code::degraded;
    if (!attached.status.message.empty()) attached.status.message += ' ';
    attached.status.message += diagnostic.message + ' ' + diagnostic.fix;
  }
  return attached;
}

Status Session::prepare(const Options& options) {
  const std::lock_guard lock(mutex_);
  if (window_) return {Status::Code::already_started, "A window is open, so prepare did nothing."};
  return attach(options).status;
}

Status Session::start(const Options& options) {
  const std::lock_guard lock(mutex_);
  if (window_) {
    const char* message = "profile_start was called inside this window, and was ignored.";
    if (!std::exchange(warned_of_second_start_, true)) {
      window_->diagnose({"already_started", Severity::info, "core", message,
                         "Call profile_stop first, or mark the inner region with GPUPROF_SCOPE."});
    }
    return {Status::Code::already_started, "A window is already open, and goes on."};
  }
  Attached attached = attach(options);
  if (!attached.status) return attached.status;

  warned_of_second_start_ = false;
  Window& window = window_.emplace(options, attached.backends, attached.diagnostics);
  if (!window.failure().empty()) attached.status = {Status::Code::degraded, window.failure()};
  try {
    ticker_->run([&window] { return window.tick(); });
  } catch (...) {
    window.stop();
    window_.reset();
    throw;
  }
  window.start();
  return std::move(attached.status);
}

std::shared_ptr<const Capture> Session::stop() {
  const std::lock_guard lock(mutex_);
  if (!window_) {
    return capture_of_error("not_started", "profile_stop was called with no window open.",
                            "Call profile_start first, and check the status that it returns.");
  }
  struct Cleanup {
    Session& session;
    ~Cleanup() {
      session.ticker_->rest();
      session.window_.reset();
    }
  } const cleanup{*this};
  window_->stop();
  ticker_->rest();
  return window_->close();
}

std::vector<BackendInfo> Session::inspect() {
  const std::lock_guard lock(mutex_);
  std::vector<BackendInfo> infos;
  for (const auto& backend : backends_) infos.push_back(backend->inspect());
  return infos;
}

void Session::halt() noexcept {
  if (Ticker* ticker = started_ticker_) ticker->rest();
}

void Session::abandon() noexcept {
  __atomic_store_n(&detail::recording_flag, 0U, __ATOMIC_RELAXED);
  for (const auto& backend : backends_) backend->abandon();
  Buffer::reset_after_fork();
  Journal::reset_after_fork();
  forget_thread_names();
}

std::shared_ptr<const Capture> capture_of_error(std::string_view code, std::string_view message,
                                                std::string_view fix) {
  auto capture = std::make_shared<Capture>(Options{}.memory_bytes);
  capture->append_record(DiagnosticRecord{Severity::error, code, "core", message, fix});
  return capture;
}

}  // namespace gpuprof::core
