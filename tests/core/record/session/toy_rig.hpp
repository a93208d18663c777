#pragma once

#include <mutex>
#include <thread>

#include "core/record/definitions.hpp"
#include "core/record/host_clock.hpp"
#include "core/record/session/recorder.hpp"
#include "report/profile_data.hpp"
#include "support/profiles.hpp"

namespace test {

using namespace gpuprof;
using namespace gpuprof::core;
using namespace std::chrono_literals;

/// A whole backend, as docs/extending.md describes it, for a device whose clock is three hours off.
class ToyBackend : public Backend, public CompletionFences {
 public:
  SourceDef describe() const override { return {{}, "toy", "Toy"}; }
  Parts parts() override { return {.fences = this}; }
  BackendInfo inspect() override { return {"toy", true, "1.0", {}, {}}; }
  bool attach(bool, std::vector<Diagnostic>&) override { return true; }

  void start(Sink sink, const Options&) override {
    sink_ = sink;
    definitions_.emplace(sink);
    clock_ = ClockId{Buffer::new_id()};
    sink.note(ClockDef{clock_, sink.source, "toy clock", 1'000'000'000});
    sink.note(measure_pair(clock_, device_now));
    sink.note(DeviceDef{sink.source, 0, "Toy device", "1.0"});
  }
  void stop(const Deadline&) override {}
  Fence insert_fence(bool) override { return Fence{launches_.load()}; }
  bool is_complete(Fence from, Fence to, bool) override {
    collect();
    return pending_records(from, to).empty();
  }
  void request_flush(bool) override {}
  std::string pending_records(Fence from, Fence to) override {
    const std::lock_guard lock(mutex_);
    std::string records;
    for (const Operation& job : running_) {
      if (raw(job.correlation) > raw(from) && raw(job.correlation) <= raw(to))
        encode_onto(records, as_pending(job));
    }
    return records;
  }
  bool collect() override {
    const std::lock_guard lock(mutex_);
    std::erase_if(running_, [&](const Operation& job) {
      const bool finished = raw(device_now()) >= raw(job.start) + job.length;
      if (finished) sink_.write(job);
      return finished;
    });
    return running_.empty();
  }
  void finish() override {
    for (const Operation& job : std::exchange(running_, {})) sink_.write(as_pending(job));
  }

  /// What a vendor's hook would do.
  void launch(std::chrono::nanoseconds length) {
    const std::lock_guard lock(mutex_);
    const Correlation correlation{++launches_};
    const Stamp begun = HostClock::now();
    Operation job{.correlation = correlation, .start = device_now(), .length = length.count()};
    definitions_->complete("toy_kernel", {.kind = ActivityKind::kernel},
                           {.stream = 1, .clock = clock_}, job);
    running_.push_back(job);
    sink_.write(Call{sink_.source, definitions_->string("toyLaunch"), correlation, begun,
                     raw(HostClock::now()) - raw(begun)});
  }

 private:
  static Stamp device_now() { return Stamp{monotonic_ns() + std::chrono::nanoseconds(3h).count()}; }
  static Operation as_pending(Operation job) {
    job.timing = Timing::pending;
    return job;
  }

  Sink sink_;
  ClockId clock_{};
  std::optional<Definitions> definitions_;
  std::vector<Operation> running_;
  std::atomic<std::uint64_t> launches_{0};
  std::mutex mutex_;
};

struct Rig {
  explicit Rig(std::unique_ptr<ToyBackend> made = std::make_unique<ToyBackend>())
      : toy(*made), recorder(list(std::move(made))) {}
  static Backends list(std::unique_ptr<Backend> first) {
    Backends backends;
    backends.push_back(std::move(first));
    backends.push_back(make_absent_backend("absent", "Build it."));
    return backends;
  }
  Profile stop() { return detail::ProfileData::make_profile({program.stop()}); }

  Profile snapshot(std::chrono::milliseconds wait = 60s) {
    return detail::ProfileData::make_profile({program.snapshot(wait)});
  }

  ToyBackend& toy;
  session::Recorder recorder;
  session::ProgramWindows& program = recorder.program;
};

inline void many_scopes(int count) {
  for (int n = 0; n < count; ++n) {
    GPUPROF_SCOPE("one of many");
    if (n % 2000 == 0) std::this_thread::sleep_for(2ms);
  }
}

}  // namespace test
