#include "backends/cuda/counters/counter_slot.hpp"

#include "backends/backend.hpp"

namespace gpuprof::cuda {

using namespace std::chrono_literals;

namespace {

/// CUPTI keeps pointers into a reader that has not released the counter hardware.
void leak(std::shared_ptr<CounterReader> reader) {
  static auto* const kept = new std::vector<std::shared_ptr<CounterReader>>;
  kept->push_back(std::move(reader));
}

}  // namespace

void CounterSlot::abandon() {
  abandoned_ = true;
  if (const auto held = reader()) held->abandon();
}

std::shared_ptr<CounterReader> CounterSlot::reader() const {
  const std::lock_guard lock(mutex_);
  return reader_;
}

void CounterSlot::post(std::function<void(CounterReader&)> step) {
  executor_.post([held = reader(), step = std::move(step), sink = sink_] {
    try {
      step(*held);
    } catch (const std::exception&) {
      sink.drop(core::LossCause::links);
    }
  });
}

void CounterSlot::open(const CounterReader::Setting& setting, std::function<void(bool)> watch,
                       bool may_wait) {
  if (!executor_.idle()) {
    return core::Journal::add(
        setting.sink.window, core::counters_unavailable(
                                 setting.options, "those of an earlier window are still being read",
                                 "Let its kernel finish first."));
  }
  {
    const std::lock_guard lock(mutex_);
    reader_ = make_counter_reader(setting);
    if (!reader_) return;
  }
  sink_ = setting.sink;
  abandoned_ = false;
  watch_ = std::move(watch);
  watch_(true);
  if (!may_wait) return;
  post([](CounterReader& held) { held.begin(); });
  executor_.wait(10s);
}

void CounterSlot::poll() {
  if (sink_ && !abandoned_ && executor_.idle()) post([](CounterReader& held) { held.poll(); });
}

void CounterSlot::flush() {
  if (!sink_ || abandoned_ || !executor_.wait(5ms)) return;
  post([](CounterReader& held) { held.flush(); });
  executor_.wait(100ms);
}

void CounterSlot::stop() {
  if (sink_) reader()->stop();
}

void CounterSlot::finish(bool at_exit) {
  if (!sink_) return;
  if (!abandoned_) post([=](CounterReader& held) { held.finish(at_exit); });
  post([this, at_exit](CounterReader&) {
    watch_(false);
    const std::lock_guard lock(mutex_);
    if (at_exit || abandoned_) leak(reader_);
    reader_.reset();
  });
  const core::Sink sink = std::exchange(sink_, {});
  if (executor_.wait(at_exit ? 500ms : 10s)) return;
  sink.diagnose({"counters_incomplete", Severity::warning, "cuda",
                 "The last counters were still being read when gpuprof gave up waiting.",
                 "Wait for the device before the stop, or sample less often."});
}

}  // namespace gpuprof::cuda
