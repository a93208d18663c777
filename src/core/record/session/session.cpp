#include "core/record/session/session.hpp"

#include <unistd.h>

#include <thread>

#include "core/record/host_clock.hpp"
#include "core/record/journal.hpp"
#include "core/record/scopes.hpp"

namespace gpuprof::session {

using namespace core;
using namespace std::chrono_literals;

Session::Lock::Lock(Session& session) : session_(session), lock_(session.mutex_) {
  session.lock_holder_ = this_thread_id();
}

Session::Lock::Lock(Session& session, std::chrono::milliseconds timeout)
    : session_(session), lock_(session.mutex_, std::defer_lock) {
  if (session.lock_holder_ == this_thread_id()) return;
  for (auto waited = 0ms; !lock_.try_lock() && waited < timeout; ++waited)
    std::this_thread::sleep_for(1ms);
  if (lock_) session.lock_holder_ = this_thread_id();
}

void Session::Lock::release() {
  if (!lock_) return;
  session_.lock_holder_ = ThreadId::none;
  lock_.unlock();
}

Session::~Session() {
  if (window_) close_window(Deadline::after(10s));
}

void Session::set_up(const Options& options) {
  HostClock::calibrate();
  if (!window_) Buffer::reserve(options.buffer_bytes);
  if (!drain_thread_) drain_thread_.emplace();
  has_drain_thread_ = true;
}

Attached Session::attach(const Options& options, const std::function<bool(Backend&)>& filter) {
  Attached attached;
  if (std::string error = validate(options); !error.empty()) {
    attached.status = {Status::Code::failed, std::move(error)};
    return attached;
  }
  set_up(options);
  attached.check_names(options, backends);
  for (const auto& backend : backends) {
    if (is_selected(options, *backend) && (!filter || filter(*backend)))
      attached.attach(*backend, options);
  }
  for (const Diagnostic& diagnostic : attached.diagnostics) {
    if (diagnostic.severity == Severity::info) continue;
    attached.status.code = Status::Code::degraded;
    if (!attached.status.message.empty()) attached.status.message += ' ';
    attached.status.message += diagnostic.message + ' ' + diagnostic.fix;
  }
  return attached;
}

void Session::add_backends(Attached& attached) {
  for (Backend* backend : attached.backends) {
    if (std::string failure = window_->add_backend(*backend); !failure.empty())
      attached.status = {Status::Code::degraded, std::move(failure)};
  }
}

void Session::open_window(Owner opener, const Options& options, Stores stores, Attached& attached) {
  Window& opened = window_.emplace(options, std::move(stores), opener == Owner::process);
  owner = opener;
  try {
    for (const Diagnostic& diagnostic : attached.diagnostics) opened.diagnose(diagnostic);
    add_backends(attached);
    drain_thread_->run([&opened] { return opened.tick(); });
  } catch (...) {
    close_window(Deadline::after({}));
    throw;
  }
  opened.start();
}

void Session::close_window(const Deadline& deadline) {
  struct Cleanup {
    Session& session;
    ~Cleanup() {
      session.drain_thread_->pause();
      session.window_.reset();
      session.owner = Owner::none;
    }
  } const cleanup{*this};
  window_->stop(deadline);
  drain_thread_->pause();
  window_->close();
}

void Session::halt() noexcept {
  if (has_drain_thread_) drain_thread_->pause_within(500ms);
}

void Session::abandon_after_fork() noexcept {
  set_audience(detail::in_window | detail::in_own_window, false);
  for (const auto& backend : backends) backend->abandon_after_fork();
  Buffer::reset_after_fork();
  Journal::reset_after_fork();
  forget_thread_names();
}

CapturePtr capture_of_error(std::string_view code, std::string_view message, std::string_view fix) {
  auto capture = std::make_shared<Capture>(Options{}.memory_bytes);
  capture->append_record(DiagnosticRecord{Severity::error, code, "core", message, fix});
  return capture;
}

}  // namespace gpuprof::session
