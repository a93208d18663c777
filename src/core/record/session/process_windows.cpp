// The session's windows for a recording of the whole process.
#include <gpuprof/error.hpp>

#include "core/record/session/backend_set.hpp"
#include "core/record/session/session_lock.hpp"

namespace gpuprof::session {

using namespace core;
using namespace std::chrono_literals;

void Session::record_process(const Options& options, MakeStore make_store) {
  const Lock lock(*this, 2s);
  if (!lock) throw Error("the recorder was busy");
  process_options_ = options;
  make_process_store_ = std::move(make_store);
  for (const auto& backend : backends_) backend->configure(options);
}

void Session::open_process_window() {
  set_up(process_options_);
  Attached attached;
  for (const auto& backend : backends_) {
    const Backend::Entry entry = backend->entry();
    const bool in_use =
        entry == Backend::Entry::attach || std::ranges::find(used_, backend.get()) != used_.end();
    if (entry == Backend::Entry::start_unattached ||
        (in_use && try_attach(*backend, process_options_, attached.diagnostics))) {
      attached.backends.push_back(backend.get());
    }
  }
  open_window(process_options_, {}, attached);
}

void Session::keep_window_open(bool wanted) {
  const Lock lock(*this, 60s);
  if (!lock || !make_process_store_) return;
  process_wants_window_ = wanted;
  if (wanted && !window_ && !own_) open_process_window();
  if (!wanted && window_ && !own_) close_window(Ending::within(process_options_.stop_timeout));
}

std::optional<std::vector<Diagnostic>> Session::attach_on_use(std::string_view name) {
  const Lock lock(*this, 2s);
  if (!lock) return std::nullopt;
  std::vector<Diagnostic> diagnostics;
  for (const auto& backend : backends_) {
    if (!make_process_store_ || backend->describe().name != name) continue;
    used_.push_back(backend.get());
    const bool attached = try_attach(*backend, process_options_, diagnostics);
    if (!window_ || (own_ && !own_->from)) continue;
    for (const Diagnostic& diagnostic : std::exchange(diagnostics, {}))
      window_->diagnose(diagnostic);
    if (attached) window_->add_backend(*backend);
  }
  return diagnostics;
}

Session::CapturePtr Session::process_snapshot() {
  Lock lock(*this);
  if (!process_store_) return nullptr;
  const Window::Reading reading = window_->read(*process_store_, {}, Ending::within(20ms), false);
  lock.release();
  return reading();
}

void Session::end_process_recording(const Ending& ending) {
  const Lock lock(*this);
  make_process_store_ = nullptr;
  process_wants_window_ = false;
  if (window_ && (!own_ || ending.at_exit)) return close_window(ending);
  if (process_store_) window_->remove_store(*std::exchange(process_store_, nullptr));
}

}  // namespace gpuprof::session
