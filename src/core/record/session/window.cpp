#include "core/record/session/window.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <thread>

#include "core/inject/environment.hpp"
#include "core/record/host_clock.hpp"
#include "core/record/journal.hpp"
#include "core/record/scopes.hpp"
#include "core/record/stacks/call_stacks.hpp"

namespace gpuprof::core {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t pair_interval_ns = 100'000'000;
constexpr std::int64_t fence_interval_ns = 50'000'000;

void note_process(WindowId window) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  const Rank rank = Rank::of_this_process();
  Journal::note(window, WindowBegin{static_cast<std::uint64_t>(getpid()), monotonic_ns(),
                                    read_clock_ns(CLOCK_REALTIME), host.data(),
                                    program_invocation_short_name, rank.index, rank.count});
}

template <class Done>
void wait_until(const Deadline& deadline, Done&& done) {
  for (auto pause = 20us; !done() && std::chrono::steady_clock::now() < deadline.time;
       pause = std::min(pause * 2, 1000us)) {
    std::this_thread::sleep_for(pause);
  }
}

Fence fence_at(const Window::Fences& fences, std::size_t index) {
  return index < fences.size() ? fences[index] : Fence::beginning;
}

struct StoreFull {};

}  // namespace

template <class Step>
std::string Window::guarded(Backend& backend, Step&& step) {
  try {
    step();
    return {};
  } catch (const std::exception& error) {
    const std::string name(backend.describe().name);
    std::string failure = "The " + name + " backend failed: " + error.what();
    diagnose({"backend_failed", Severity::error, name, failure,
              "Run `gpuprof doctor`, or leave the backend out with Options::backends."});
    return failure;
  }
}

Window::Window(Options options, Stores stores, bool shared)
    : options_(std::move(options)), stores_(std::move(stores)) {
  if (shared) preamble_.emplace();
  const ClockDef clock = HostClock::restart();
  id_ = Buffer::open();
  Journal::open(id_);
  note_process(id_);
  Journal::note(id_, clock);
  pair_host_clock();
  note_chosen_thread_names(id_);
}

Window::~Window() {
  set_audience(detail::in_window | detail::in_own_window, false);
  if (Buffer::window() == id_) Buffer::close([](ThreadId, std::string_view) {});
}

void Window::hide_sources(Store& store, const std::function<bool(const Backend&)>& hidden) {
  const std::lock_guard lock(draining_);
  for (std::size_t index = 0; index < sources_.size(); ++index) {
    if (hidden(*sources_[index]))
      store.append(ThreadId::none, encoded(SourceHidden{static_cast<SourceId>(index + 1)}));
  }
}

std::string Window::add_backend(Backend& backend) {
  if (std::ranges::count(sources_, &backend) != 0) return {};
  sources_.push_back(&backend);
  SourceDef source = backend.describe();
  source.id = static_cast<SourceId>(sources_.size());
  Journal::note(id_, source);
  return guarded(backend, [&] {
    backend.start({id_, source.id}, options_);
    const std::lock_guard lock(polling_);
    backends_.push_back(&backend);
    if (CompletionFences* part = backend.parts().fences) fenced_.push_back({backend, *part});
  });
}

void Window::start() {
  CallStacks::open(id_, options_.stacks);
  Journal::note(id_, WindowStart{HostClock::now()});
  accept_foreign_scopes(options_.nvtx);
  set_audience(detail::in_window, true);
}

void Window::pair_host_clock() {
  const ClockPair pair = measure_pair(ClockId::host, HostClock::now);
  last_pair_ns_ = pair.monotonic_ns;
  Journal::note(id_, pair);
}

Window::Fences Window::insert_fences(bool urgent) {
  Fences fences;
  for (const FencedBackend& one : fenced_) fences.push_back(one.fences.insert_fence(urgent));
  return fences;
}

bool Window::is_complete(const Fences& from, const Fences& to, Flush flush) {
  const bool flushes = flush != Flush::never;
  const auto needs_flushes = [](const FencedBackend& one) { return one.fences.needs_flushes(); };
  if (!flushes && std::ranges::any_of(fenced_, needs_flushes)) return false;
  const bool urgent = flush == Flush::urgently;
  bool all = true;
  for (std::size_t index = 0; index < to.size(); ++index) {
    CompletionFences& part = fenced_[index].fences;
    guarded(fenced_[index].backend, [&] {
      if (part.is_complete(fence_at(from, index), to[index], urgent)) return;
      all = false;
      if (flushes) part.request_flush(urgent);
    });
  }
  return all;
}

/// Returns a new completion watermark, if any: all work launched before it has been written.
std::optional<Stamp> Window::poll_backends(bool live) {
  const std::lock_guard lock(polling_);
  if (stopped_) return std::nullopt;
  for (Backend* backend : backends_) guarded(*backend, [&] { backend->poll(); });
  if (!pending_watermark_ && monotonic_ns() - last_fence_ns_ >= fence_interval_ns) {
    last_fence_ns_ = monotonic_ns();
    const Stamp now = HostClock::now();
    pending_watermark_.emplace(now, insert_fences(false));
  }
  // Flushing the vendor's buffers slows the program, so only streamed windows do it. Watermarks
  // that come without a flush still let a saved file be aggregated in parts.
  if (!pending_watermark_ ||
      !is_complete({}, pending_watermark_->second, live ? Flush::lazily : Flush::never))
    return std::nullopt;
  return std::exchange(pending_watermark_, std::nullopt)->first;
}

void Window::store(ThreadId thread, std::string_view records) {
  if (records.empty()) return;
  if (preamble_) preamble_->absorb_definitions(records);
  for (const auto& store : stores_) store->append(thread, records);
}

void Window::store_drained(ThreadId thread, std::string_view records) {
  store(thread, records);
  if (closing_) ++closing_progress_;
}

void Window::store_notes() {
  for (const Loss& loss : Buffer::take_losses()) Journal::note(id_, loss);
  store(ThreadId::none, Journal::take());
}

std::size_t Window::drain() {
  const auto check_room = [&] {
    if (std::ranges::any_of(stores_, &Store::full)) throw StoreFull{};
  };
  check_room();
  store_notes();
  const std::size_t drained = Buffer::drain([&](ThreadId thread, std::string_view records) {
    check_room();
    store_drained(thread, records);
  });
  // The pending watermark may be older than these records, so the one after it is due as well.
  if (drained != 0) watermarks_due_ = 2;
  return drained;
}

std::chrono::microseconds Window::tick() noexcept {
  try {
    const std::optional<Stamp> watermark =
        poll_backends(with_stores([&] { return std::ranges::any_of(stores_, &Store::live); }));
    if (monotonic_ns() - last_pair_ns_ >= pair_interval_ns) pair_host_clock();
    CallStacks::sample_threads();
    const std::lock_guard lock(draining_);
    const std::size_t drained = drain();
    if (watermark && watermarks_due_ > 0) {
      --watermarks_due_;
      store(ThreadId::none, encoded(CompletionWatermark{*watermark}));
    }
    for (const auto& store : stores_) store->flush(HostClock::now());
    return drained >= Chunk::capacity ? 1ms : 10ms;
  } catch (...) {
    return 10ms;  // out of memory or disk; what was not taken stays in the buffer
  }
}

Window::Fences Window::add_store(const std::shared_ptr<Store>& store) {
  with_stores([&] {
    store_notes();  // earlier losses are not this store's
    preamble_.value().write_definitions(
        [&](ThreadId thread, std::string_view records) { store->append(thread, records); });
    stores_.push_back(store);
  });
  const std::lock_guard lock(polling_);
  return insert_fences(false);
}

void Window::remove_store(const Store& store) {
  with_stores(
      [&] { std::erase_if(stores_, [&](const auto& other) { return other.get() == &store; }); });
}

Window::Waited Window::wait_for_launched(const Fences& from, const Deadline& deadline) {
  std::unique_lock lock(polling_);
  Waited waited{insert_fences(true)};
  lock.unlock();
  wait_until(deadline, [&] {
    const std::lock_guard polling(polling_);
    return waited.complete = is_complete(from, waited.to, Flush::urgently);
  });
  return waited;
}

Window::Reading Window::read(Store& reader, const Fences& from, const Deadline& deadline,
                             bool last) {
  Cut cut;
  // Under the lock, so that the store has passed on nothing that is later.
  with_stores([&] {
    cut.time = HostClock::now();
    if (last) reader.stopping(cut.time);
  });
  const Fences to = wait_for_launched(from, deadline).to;
  // Both locks: what finishes from here on must not be both pending and stored.
  const std::lock_guard polling(polling_);
  const std::lock_guard draining(draining_);
  for (std::size_t index = 0; index < to.size(); ++index) {
    CompletionFences& part = fenced_[index].fences;
    guarded(fenced_[index].backend,
            [&] { cut.records += part.pending_records(fence_at(from, index), to[index]); });
  }
  pair_host_clock();
  store_notes();
  try {
    drain();
  } catch (const StoreFull&) {
    // That store reports it.
  }
  const Store::Contents contents = reader.contents();
  if (last) std::erase_if(stores_, [&](const auto& other) { return other.get() == &reader; });
  return [contents, cut = std::move(cut)] { return contents(cut); };
}

void Window::stop(const Deadline& deadline) {
  set_audience(detail::in_window | detail::in_own_window, false);
  const Stamp stopped = HostClock::now();
  closing_ = true;
  CallStacks::close();
  {
    const std::lock_guard lock(polling_);
    stopped_ = true;
  }
  for (Backend* backend : backends_) guarded(*backend, [&] { backend->stop(deadline); });
  Journal::note(id_, WindowStop{stopped});
  with_stores([&] {
    for (const auto& store : stores_) store->stopping(stopped);
  });

  std::vector<Backend*> waiting = backends_;
  wait_until(deadline, [&] {
    std::erase_if(waiting, [&](Backend* backend) {
      bool done = true;
      guarded(*backend, [&] { done = backend->collect(); });
      return done;
    });
    return waiting.empty();
  });
  for (Backend* backend : backends_) guarded(*backend, [&] { backend->finish(); });
  const auto reads_counters = [](Backend* one) { return one->parts().counters != nullptr; };
  if (wants_counters(options_) && std::ranges::none_of(backends_, reads_counters)) {
    const std::string records = counters_unavailable(
        options_.counters, "gpuprof reads them through CUDA, which was not recorded",
        options_.counters.pc_sampling ? "PC sampling needs CUDA and an NVIDIA GPU."
                                      : "For a roofline on any device, declare the work with "
                                        "GPUPROF_WORK. On AMD, import the "
                                        "output of `rocprofv3 --pmc`.");
    with_stores([&] { store(ThreadId::none, records); });
  }
}

void Window::close() {
  const std::lock_guard lock(draining_);
  pair_host_clock();
  store_notes();  // before the records, so that a truncated file still has them
  Buffer::close([&](ThreadId thread, std::string_view records) { store_drained(thread, records); });
  Journal::note(id_, WindowEnd{});
  store_notes();
  Journal::open(WindowId::none);
  for (const auto& store : stores_) store->close();
}

}  // namespace gpuprof::core
