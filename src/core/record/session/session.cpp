// The program's own windows, and what all windows share.
#include "core/record/session/session.hpp"

#include <gpuprof/error.hpp>

#include <algorithm>

#include "core/record/host_clock.hpp"
#include "core/record/scopes.hpp"
#include "core/record/session/backend_set.hpp"
#include "core/record/session/session_lock.hpp"
#include "core/record/session/slice_store.hpp"
#include "core/record/session/stores.hpp"
#include "core/record/thread_names.hpp"

namespace gpuprof::session {
namespace {

using namespace core;
using namespace std::chrono_literals;

void add_backends(Window& window, const std::vector<Backend*>& backends, Status& status) {
  for (Backend* backend : backends) {
    if (std::string failure = window.add_backend(*backend); !failure.empty())
      status = {Status::Code::degraded, std::move(failure)};
  }
}

void announce_own_window(bool open) {
  set_audience(detail::in_own_window, open);
  if (const Mirror* mirror = Mirror::installed()) mirror->window(open);
}

}  // namespace

Session::~Session() {
  if (window_) close_window(Ending::within(10s));
}

void Session::set_up(const Options& options) {
  HostClock::calibrate();
  if (!window_) Buffer::reserve(options.buffer_bytes);
  if (!drain_thread_) started_drain_thread_ = &drain_thread_.emplace();
}

Session::Attached Session::attach(const Options& options,
                                  const std::function<bool(Backend&)>& chosen) {
  Attached attached;
  if (std::string fault = fault_in(options); !fault.empty()) {
    attached.status = {Status::Code::failed, std::move(fault)};
    return attached;
  }
  set_up(options);
  check_names(options, backends_, attached.diagnostics);
  for (const auto& backend : backends_) {
    if (wants(options, *backend) && (!chosen || chosen(*backend)) &&
        try_attach(*backend, options, attached.diagnostics))
      attached.backends.push_back(backend.get());
  }
  for (const Diagnostic& diagnostic : attached.diagnostics) {
    if (diagnostic.severity == Severity::info) continue;
    attached.status.code = Status::Code::degraded;
    if (!attached.status.message.empty()) attached.status.message += ' ';
    attached.status.message += diagnostic.message + ' ' + diagnostic.fix;
  }
  return attached;
}

void Session::open_window(const Options& options, Stores stores, Attached& attached) {
  const bool shared = stores.empty();
  process_store_ = make_process_store_ ? make_process_store_() : nullptr;
  if (process_store_) stores.push_back(process_store_);
  Window& window = window_.emplace(options, std::move(stores), shared);
  try {
    for (const Diagnostic& diagnostic : attached.diagnostics) window.diagnose(diagnostic);
    add_backends(window, attached.backends, attached.status);
    drain_thread_->run([&window] { return window.tick(); });
  } catch (...) {
    close_window(Ending::within({}));
    throw;
  }
  window.start();
}

void Session::close_window(const Ending& ending) {
  struct Cleanup {
    Session& session;
    ~Cleanup() {
      session.drain_thread_->rest();
      session.window_.reset();
      session.process_store_.reset();
      session.streaming_ = false;
      session.in_background_ = false;
    }
  } const cleanup{*this};
  window_->stop(ending);
  drain_thread_->rest();
  window_->close();
}

Status Session::prepare(const Options& options) {
  const Lock lock(*this);
  if (own_) return {Status::Code::already_started, "A window is open, so prepare did nothing."};
  make_background_give_way();
  Attached attached = attach(options);
  if (window_) add_backends(*window_, attached.backends, attached.status);
  return attached.status;
}

void Session::hide_other_sources(const OwnWindow& own) {
  for (const auto& backend : backends_) {
    const auto source = window_->source_of(*backend);
    if (source && std::ranges::find(own.backends, backend.get()) == own.backends.end()) {
      window_->with_stores(
          [&] { own.store->append(ThreadId::none, encoded(SourceHidden{*source})); });
    }
  }
}

void Session::open_slice(OwnWindow& own, Attached& attached) {
  const auto slice = std::make_shared<SliceStore>(own.options);
  own.store = slice;
  add_backends(*window_, attached.backends, attached.status);
  for (const Diagnostic& diagnostic : attached.diagnostics)
    slice->append(ThreadId::none, encoded(record_of(diagnostic)));
  if (wants_counters(own.options)) {
    slice->append(
        ThreadId::none,
        counters_unavailable(own.options.counters,
                             "this window lies inside a recording of the whole process",
                             "Pass --metrics or --sample to gpuprof run, or run without it."));
  }
  hide_other_sources(own);
  own.from = window_->add_store(slice);
  window_->with_stores([&] { slice->start(HostClock::now()); });
}

Status Session::start(const Options& options) {
  const Lock lock(*this);
  if (own_) {
    if (window_ && !std::exchange(own_->warned_of_second_start, true)) {
      const DiagnosticRecord record{
          Severity::info, "already_started", "core",
          "profile_start was called inside this window, and was ignored.",
          "Call profile_stop first, or mark the inner region with GPUPROF_SCOPE."};
      window_->with_stores([&] { own_->store->append(ThreadId::none, encoded(record)); });
    }
    return {Status::Code::already_started, "A window is already open, and goes on."};
  }
  make_background_give_way();
  Attached attached = attach(options);
  if (!attached.status) return attached.status;

  OwnWindow own{options, nullptr, attached.backends};
  try {
    if (window_) {
      open_slice(own, attached);
    } else {
      own.store = make_store(options);
      open_window(options, {own.store}, attached);
    }
  } catch (const Error& error) {
    return {Status::Code::failed,
            std::string("Options::stream_to cannot be used: ") + error.what() + "."};
  }
  own_ = std::move(own);
  streaming_ = !options.stream_to.empty();
  announce_own_window(true);
  return std::move(attached.status);
}

Session::CapturePtr Session::snapshot(std::chrono::milliseconds wait) {
  Lock lock(*this);
  if (!own_) {
    return capture_of_error("not_started", "snapshot was called with no window open.",
                            "Call profile_start first, and check the status that it returns.");
  }
  if (!window_) return own_->store->contents()(std::nullopt);
  const Window::Reading reading = window_->read(*own_->store, own_->from.value_or(Window::Marks{}),
                                                Ending::within(wait), false);
  lock.release();
  return reading();
}

Session::CapturePtr Session::stop() {
  const Lock lock(*this);
  if (!own_) {
    return capture_of_error("not_started", "profile_stop was called with no window open.",
                            "Call profile_start first, and check the status that it returns.");
  }
  const OwnWindow own = *std::exchange(own_, std::nullopt);
  streaming_ = false;
  announce_own_window(false);
  const Ending ending = Ending::within(own.options.stop_timeout);
  if (window_ && own.from) {
    hide_other_sources(own);
    CapturePtr capture = window_->read(*own.store, *own.from, ending, true)();
    if (!process_wants_window_) close_window(Ending::within(own.options.stop_timeout));
    return capture;
  }
  if (window_) close_window(ending);  // or the process's exit has closed it
  if (process_wants_window_) open_process_window();
  return own.store->contents()(std::nullopt);
}

Status Session::detach() {
  const Lock lock(*this);
  make_background_give_way();
  if (window_ || make_process_store_) {
    return {Status::Code::already_started,
            own_ ? "A window is open, so detach did nothing."
                 : "The whole process is being recorded, so detach did nothing."};
  }
  for (const auto& backend : backends_) {
    if (std::string refusal = backend->detach(); !refusal.empty())
      return {Status::Code::failed, std::move(refusal)};
  }
  return {};
}

std::vector<BackendInfo> Session::inspect(std::string_view name) {
  const Backend* only = backend_named(name);
  const Lock lock(*this);
  std::vector<BackendInfo> infos;
  Status ignored;
  for (const auto& backend : backends_) {
    if (only != nullptr && only != backend.get()) continue;
    BackendInfo info = backend->inspect();
    if (info.name.empty()) continue;
    infos.push_back(std::move(info));
    if (infos.back().available && window_ && process_wants_window_)
      add_backends(*window_, {backend.get()}, ignored);
  }
  return infos;
}

std::optional<bool> Session::wait_for_device(std::chrono::milliseconds timeout) {
  const Lock lock(*this);
  if (!own_ || !window_) return std::nullopt;
  return window_->wait_for_launched(own_->from.value_or(Window::Marks{}), Ending::within(timeout));
}

Backend* Session::backend_named(std::string_view name) const {
  const auto found = std::ranges::find(
      backends_, name, [](const auto& backend) { return backend->describe().name; });
  return found != backends_.end() ? found->get() : nullptr;
}

std::unique_ptr<DeviceControl> Session::control(std::string_view backend, std::uint64_t device) {
  Backend* found = backend_named(backend);
  return found != nullptr ? found->control(device) : nullptr;
}

std::unique_ptr<Workload> Session::workload(std::string_view backend, std::uint64_t device) {
  Backend* found = backend_named(backend);
  return found != nullptr ? found->workload(device) : nullptr;
}

Probes Session::probes(std::string_view backend, std::uint64_t device) {
  Backend* found = backend_named(backend);
  return found != nullptr ? found->probes(device) : Probes{};
}

std::vector<Metric> Session::metrics(const std::string& chip) {
  for (const auto& backend : backends_) {
    if (std::vector<Metric> found = backend->metrics(chip); !found.empty()) return found;
  }
  throw Error("counters need the CUDA backend, which this build of gpuprof lacks");
}

std::vector<std::function<void()>> Session::thread_settings() {
  std::vector<std::function<void()>> settings;
  for (const auto& backend : backends_) {
    if (auto setting = backend->thread_setting()) settings.push_back(std::move(setting));
  }
  return settings;
}

void Session::halt() noexcept {
  if (DrainThread* drain_thread = started_drain_thread_) drain_thread->rest_within(500ms);
}

void Session::abandon() noexcept {
  set_audience(detail::in_window | detail::in_own_window, false);
  for (const auto& backend : backends_) backend->abandon();
  Buffer::reset_after_fork();
  Journal::reset_after_fork();
  forget_thread_names();
}

Session::CapturePtr capture_of_error(std::string_view code, std::string_view message,
                                     std::string_view fix) {
  auto capture = std::make_shared<Capture>(Options{}.memory_bytes);
  capture->append_record(DiagnosticRecord{Severity::error, code, "core", message, fix});
  return capture;
}

}  // namespace gpuprof::session
