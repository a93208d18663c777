#include "core/record/session/recorder.hpp"

namespace gpuprof::session {
namespace {

using namespace core;

bool slows_while_attached(Backend* backend) {
  return backend->parts().detachable != nullptr;
}

}  // namespace

std::vector<Backend*> BackgroundWindows::in_use(const Options& options) const {
  std::vector<Backend*> found;
  for (const auto& backend : session_.backends) {
    if (is_selected(options, *backend) && backend->startup() != Backend::Startup::wait_for_use)
      found.push_back(backend.get());
  }
  return found;
}

Status BackgroundWindows::prepare(const Options& options) {
  const Session::Lock lock(session_);
  if (process_.recording())
    return {Status::Code::failed, "The whole process is being recorded, so always-on mode is off."};
  return session_.attach(options, [](Backend& one) { return !slows_while_attached(&one); }).status;
}

std::string BackgroundWindows::detach_blocker(const Options& options, bool at_quiet_points) {
  const Session::Lock lock(session_);
  std::string blocker;
  for (Backend* backend : in_use(options)) {
    if (Detachable* part = backend->parts().detachable; part != nullptr && blocker.empty())
      blocker = part->detach_blocker(at_quiet_points);
  }
  return blocker;
}

bool BackgroundWindows::needs_attach(const Options& options) {
  const Session::Lock lock(session_);
  return std::ranges::any_of(in_use(options), slows_while_attached);
}

bool BackgroundWindows::open(const Options& options, std::shared_ptr<Store> store) {
  const Session::Lock lock(session_);
  if (session_.window() != nullptr) return false;
  const std::vector<Backend*> used = in_use(options);
  Attached attached =
      session_.attach(options, [&](Backend& one) { return std::ranges::count(used, &one) != 0; });
  if (std::ranges::any_of(attached.backends, slows_while_attached)) has_attached_ = true;
  session_.open_window(Session::Owner::always_on, options, {std::move(store)}, attached);
  return true;
}

bool BackgroundWindows::close(const Deadline& deadline) {
  const Session::Lock lock(session_);
  if (session_.owner != Session::Owner::always_on) return false;
  session_.close_window(deadline);
  return true;
}

bool BackgroundWindows::still_attached() {
  const Session::Lock lock(session_);
  return session_.window() == nullptr &&
         std::ranges::any_of(session_.backends, [](const auto& backend) {
           const Detachable* part = backend->parts().detachable;
           return part != nullptr && part->attached();
         });
}

}  // namespace gpuprof::session
