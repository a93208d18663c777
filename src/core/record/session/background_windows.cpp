// The session's windows for always-on mode.
#include "core/record/session/backend_set.hpp"
#include "core/record/session/session_lock.hpp"

namespace gpuprof::session {

using namespace core;

void Session::make_background_give_way() {
  if (in_background_) close_window(Ending::within({}));
}

std::vector<Backend*> Session::in_use(const Options& options) {
  std::vector<Backend*> found;
  for (const auto& backend : backends_) {
    if (wants(options, *backend) && backend->entry() != Backend::Entry::wait_for_use)
      found.push_back(backend.get());
  }
  return found;
}

Status Session::prepare_background(const Options& options) {
  const Lock lock(*this);
  if (make_process_store_)
    return {Status::Code::failed, "The whole process is being recorded, so always-on mode is off."};
  return attach(options, [](Backend& backend) { return !backend.attaching_slows(); }).status;
}

std::string Session::obstacle_to_background(const Options& options, bool at_quiet_points) {
  const Lock lock(*this);
  for (Backend* backend : in_use(options)) {
    if (std::string obstacle = backend->detach_blocker(at_quiet_points); !obstacle.empty())
      return obstacle;
  }
  return {};
}

bool Session::background_attaches(const Options& options) {
  const Lock lock(*this);
  return std::ranges::any_of(in_use(options), &Backend::attaching_slows);
}

bool Session::open_background(const Options& options, std::shared_ptr<Store> store) {
  const Lock lock(*this);
  if (window_) return false;
  const std::vector<Backend*> used = in_use(options);
  Attached attached =
      attach(options, [&](Backend& backend) { return std::ranges::count(used, &backend) != 0; });
  if (std::ranges::any_of(attached.backends, &Backend::attaching_slows)) has_slowed_ = true;
  open_window(options, {std::move(store)}, attached);
  return in_background_ = true;
}

bool Session::close_background(const Ending& ending) {
  const Lock lock(*this);
  if (!in_background_) return false;
  close_window(ending);
  return true;
}

bool Session::lingers() {
  const Lock lock(*this);
  return !window_ && std::ranges::any_of(backends_, &Backend::slows_now);
}

}  // namespace gpuprof::session
