#include "bench/runner.hpp"

#include <atomic>

#include "core/record/session/toy_rig.hpp"

using namespace test;
using Is = BenchmarkResult::Status;

namespace {

thread_local int current_device = 0;

class ControlledToy final : public ToyBackend, public DeviceServices {
 public:
  Parts parts() override { return {.fences = this, .devices = this}; }
  std::unique_ptr<DeviceControl> make_control(std::uint64_t device) const override {
    return device < 2 ? std::make_unique<Control>(self_, static_cast<int>(device)) : nullptr;
  }
  std::unique_ptr<Workload> make_workload(std::uint64_t) const override { return nullptr; }
  std::function<void()> current_device_setter() const override {
    return [device = current_device] { current_device = device; };
  }

  std::string steps;
  std::string throttled_by;

 private:
  struct Control : DeviceControl {
    Control(ControlledToy& owner, int index) : toy(owner), device(index) {}
    ~Control() override { current_device = previous; }
    void make_current() override { current_device = device + 100; }
    void evict_cache() override {
      toy.steps += 'c';
      toy.launch(5us);
    }
    std::string throttling() override { return toy.throttled_by; }

    ControlledToy& toy;
    int device;
    int previous = current_device;
  };

  ControlledToy& self_ = *this;  // a control changes the toy
};

struct Bench {
  Bench() {
    options.max_warmup = options.min_time = 0ms;
    options.max_time = 1min;
    options.max_samples = 6;
  }
  BenchmarkResult run(std::function<void()> callable) {
    return bench::run(rig.recorder, "toy", std::move(callable), options);
  }
  BenchmarkResult run() {
    return run([&] { toy.launch(20us); });
  }

  Rig rig{std::make_unique<ControlledToy>()};
  ControlledToy& toy = dynamic_cast<ControlledToy&>(rig.toy);
  BenchmarkOptions options;
};

}  // namespace

TEST_CASE_METHOD(Bench, "set-up, then the cache, then the callable, and only the last is timed") {
  options.setup = [&] {
    toy.steps += 's';
    toy.launch(300us);
  };
  options.cold_cache = true;
  options.max_samples = 2;
  const BenchmarkResult result = run([&] {
    toy.steps += 'e';
    toy.launch(20us);
  });
  REQUIRE(result);
  CHECK(toy.steps == "sescesce");
  CHECK(result.device_time->samples_ns == std::vector<double>{20'000, 20'000});
  CHECK(result.wall_time->min_ns >= 20'000);
  CHECK(result.launches == 1);
  CHECK(!result.allocations);  // the toy does not record them
}

TEST_CASE_METHOD(Bench,
                 "work that overlaps counts once in the device time, and fully for its kernel") {
  options.max_samples = 1;
  options.evaluations_per_sample = 2;
  const BenchmarkResult result = run([&] { toy.launch(300ms); });
  REQUIRE(result);
  CHECK(result.kernels.at(0).time.median_ns == 300e6);
  CHECK(result.device_time->median_ns >= 150e6);
  CHECK(result.device_time->median_ns < 300e6);
}

TEST_CASE_METHOD(Bench, "the chosen device is current meanwhile, also on the timeout's thread") {
  options.device = "toy:0";
  if (GENERATE(false, true)) options.timeout = 1min;
  int seen = 0;
  std::thread::id thread;
  CHECK(run([&] {
    seen = current_device;
    thread = std::this_thread::get_id();
    toy.launch(1us);
  }));
  CHECK(seen == 100);
  CHECK((thread == std::this_thread::get_id()) == !options.timeout);
  CHECK(current_device == 0);

  options.device = "toy:1";
  const BenchmarkResult elsewhere = run();
  CHECK(elsewhere.status == Is::nothing_launched);
  CHECK_THAT(elsewhere.text(), has_text("other_devices"));
  for (const char* bad : {"toy:2", "toy", "toy:", "toy:0x", "toy:-1", "absent:0"}) {
    options.device = bad;
    CHECK(run().status == Is::not_started);
    CHECK_THAT(run().message, has_text(bad));
  }
}

TEST_CASE_METHOD(Bench, "throttling is reported once") {
  CHECK_THAT(run().text(), !has_text("throttled"));
  toy.throttled_by = "its temperature";
  const BenchmarkResult result = run();
  CHECK(std::ranges::count(result.diagnostics, "throttled", &Diagnostic::code) == 1);
  CHECK_THAT(result.text(), has_text("held back by its temperature"));
}

TEST_CASE_METHOD(Bench, "each way to fail has its status, and leaves the recorder usable") {
  if (GENERATE(false, true)) options.timeout = 1min;
  const auto fails = [&](Is status, const std::string& words, std::function<void()> callable) {
    BenchmarkResult result = run(std::move(callable));
    CHECK(result.status == status);
    CHECK_THAT(result.message, has_text(words));
    CHECK(!result.device_time);
    CHECK(!profiling());
    return result;
  };
  int calls = 0;
  const BenchmarkResult thrown = fails(Is::threw, "The callable threw an exception: late", [&] {
    toy.launch(1us);
    if (++calls == 3) throw std::range_error("late");
  });
  CHECK_THROWS_AS(std::rethrow_exception(thrown.exception), std::range_error);
  fails(Is::threw, "no std::exception", [] { throw 7; });
  fails(Is::nothing_launched, "launched nothing", [] {});
  fails(Is::nothing_launched, "launched nothing", [&, first = true]() mutable {
    if (std::exchange(first, false)) toy.launch(1us);
  });
  fails(Is::incomplete, "profile_stop", [&] { rig.program.stop(); });
  fails(Is::incomplete, "lost", [&] {
    toy.launch(1us);
    Buffer::count_loss(Buffer::window(), LossCause::vendor);
  });
  options.setup = [] { throw std::runtime_error("no data"); };
  fails(Is::threw, "The set-up threw", [] {});
  options.setup = nullptr;
  CHECK(run().launches == 1);
}

TEST_CASE_METHOD(Bench,
                 "a call that is left behind keeps its callable, and makes no further call") {
  struct Shared {
    std::atomic<bool> released{false};
    std::atomic<int> calls{0};
  };
  const auto shared = std::make_shared<Shared>();
  options.timeout = 500ms;
  options.evaluations_per_sample = 10;
  const BenchmarkResult result = run([shared] {
    if (++shared->calls < 3) return;
    while (!shared->released) std::this_thread::sleep_for(1ms);
  });
  CHECK(result.status == Is::timed_out);
  options.timeout.reset();
  CHECK(run().launches == 1);
  CHECK(shared.use_count() == 2);
  shared->released = true;
  wait_until([&] { return shared.use_count() == 1; });
  CHECK(shared->calls == 3);
}

TEST_CASE_METHOD(Bench, "bad options are refused by name, before any call") {
  const BenchmarkOptions good = options;
  const auto refused = [&](const char* name) {
    const BenchmarkResult result = run([] { FAIL("it was called"); });
    CHECK(result.status == Is::not_started);
    CHECK_THAT(result.message, has_text(name));
    options = good;
  };
  options.flops = -1;
  refused("flops");
  options.max_time = -1ms;
  refused("max_time");
  options.timeout = 0ms;
  refused("timeout");
  options.max_samples = 0;
  refused("max_samples");
  options.repetitions = 0;
  refused("repetitions");
  options.cold_cache = true;
  options.evaluations_per_sample = 2;
  refused("evaluations_per_sample");
  options.recording.summary_only = true;
  refused("summary_only");
  options.recording.buffer_bytes = 1;
  refused("buffer_bytes");
}
