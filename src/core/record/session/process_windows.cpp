#include "core/record/session/recorder.hpp"

#include <gpuprof/error.hpp>

namespace gpuprof::session {

using namespace core;
using namespace std::chrono_literals;

void ProcessWindows::begin(const Options& options, MakeStore make_store) {
  const Session::Lock lock(session_, 2s);
  if (!lock) throw Error("the recorder was busy");
  options_ = options;
  options_.auto_detach = false;  // only an attached backend sees the vendor's profiler start
  make_store_ = std::move(make_store);
  for (const auto& backend : session_.backends) backend->configure(options_);
}

Stores ProcessWindows::with_process_store(Stores stores) {
  store_ = recording() ? stores.emplace_back(make_store_()) : nullptr;
  return stores;
}

std::shared_ptr<Store> ProcessWindows::open_store() {
  return session_.window() != nullptr ? store_.lock() : nullptr;
}

void ProcessWindows::open_window() {
  session_.set_up(options_);
  Attached attached;
  attached.check_names(options_, session_.backends);
  for (const auto& backend : session_.backends) {
    if (!is_selected(options_, *backend)) continue;
    const Backend::Startup startup = backend->startup();
    if (startup == Backend::Startup::start_unattached) {
      attached.backends.push_back(backend.get());
    } else if (startup == Backend::Startup::attach ||
               std::ranges::count(used_, backend.get()) != 0) {
      attached.attach(*backend, options_);
    }
  }
  session_.open_window(Session::Owner::process, options_, with_process_store({}), attached);
}

void ProcessWindows::update_window(std::chrono::milliseconds stop_timeout) {
  if (wants_window_ && session_.owner == Session::Owner::none) open_window();
  if (!wants_window_ && session_.owner == Session::Owner::process)
    session_.close_window(Deadline::after(stop_timeout));
}

void ProcessWindows::keep_window_open(bool wanted) {
  const Session::Lock lock(session_, 60s);
  if (!lock || !recording()) return;
  wants_window_ = wanted;
  update_window(options_.stop_timeout);
}

std::optional<std::vector<Diagnostic>> ProcessWindows::attach_on_use(std::string_view name) {
  const Session::Lock lock(session_, 2s);
  if (!lock) return std::nullopt;
  Attached attached;
  Backend* backend = find_backend(session_.backends, name);
  if (!recording() || backend == nullptr || !is_selected(options_, *backend))
    return attached.diagnostics;
  used_.push_back(backend);
  attached.attach(*backend, options_);
  if (session_.window() == nullptr || session_.owner == Session::Owner::program)
    return attached.diagnostics;
  for (const Diagnostic& diagnostic : attached.diagnostics) session_.window()->diagnose(diagnostic);
  session_.add_backends(attached);
  return std::vector<Diagnostic>();
}

void ProcessWindows::include(Backend& backend) {
  if (wants_window_ && session_.window() != nullptr && is_selected(options_, backend))
    session_.window()->add_backend(backend);
}

void ProcessWindows::hide_unselected_sources() {
  if (const auto store = open_store()) {
    session_.window()->hide_sources(
        *store, [&](const Backend& backend) { return !is_selected(options_, backend); });
  }
}

CapturePtr ProcessWindows::snapshot() {
  Session::Lock lock(session_);
  const auto store = open_store();
  if (!store) return nullptr;
  const Window::Reading reading = session_.window()->read(*store, {}, Deadline::after(20ms), false);
  lock.release();
  return reading();
}

void ProcessWindows::end(const Deadline& deadline) {
  const Session::Lock lock(session_);
  make_store_ = nullptr;
  wants_window_ = false;
  if (session_.window() == nullptr) return;
  if (session_.owner == Session::Owner::process || deadline.at_exit)
    return session_.close_window(deadline);
  if (const auto store = std::exchange(store_, {}).lock()) session_.window()->remove_store(*store);
}

}  // namespace gpuprof::session
