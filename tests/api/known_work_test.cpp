// Each check of the self-test must be able to fail.
#include "api/known_work.hpp"

#include <gpuprof/external.hpp>

#include "core/record/host_clock.hpp"
#include "support/profiles.hpp"

using namespace gpuprof;

namespace {

/// Computes nothing, and reports its work with one sort of defect.
class DefectiveDevice : public core::Workload {
 public:
  explicit DefectiveDevice(std::string defect) : defect_(std::move(defect)) {}

  void upload(int stream, const void*, std::size_t bytes) override {
    report(stream,
           {.kind = ActivityKind::copy_htod, .bytes = bytes + (defect_ == "bytes" ? 1 : 0)});
  }
  void download(int stream, void*, std::size_t bytes) override {
    report(stream, {.kind = ActivityKind::copy_dtoh, .bytes = bytes});
  }
  void zero(int stream, std::size_t bytes) override {
    if (defect_ != "counts") report(stream, {.kind = ActivityKind::fill, .bytes = bytes});
  }
  void increment(int stream, unsigned groups, unsigned size) override {
    report(defect_ == "places" ? 0 : stream,
           {.name = kernel_name, .grid = Dim3{groups}, .block = Dim3{size}});
  }
  void block_other_stream(int) override {}
  void wait(int) override { std::this_thread::sleep_for(std::chrono::microseconds(50)); }
  void allocate_and_free(std::size_t) override {}

 private:
  void report(int stream, ExternalWork work) {
    work.queue = stream;
    ExternalSpan span = device_.submit(work);
    const std::int64_t now = monotonic_ns();
    device_.calibrate(now, now + (defect_ == "clock" ? 200'000'000 : 0));
    span.finish(now, now + (defect_ == "order" ? 200'000'000 : 100));
  }

  std::string defect_;
  ExternalDevice device_{{}};
};

}  // namespace

TEST_CASE("a defect in the records fails its check") {
  const std::string defect = GENERATE("none", "counts", "bytes", "places", "order", "clock");
  DefectiveDevice device(defect);
  const Profile profile =
      test::record(test::with_backend("external"), [&] { CHECK(!api::do_known_work(device)); });
  const auto checks = api::check_known_work(profile, profile.devices().at(0));
  const auto failed = std::ranges::find(checks, false, &SelfTest::Check::passed);
  CHECK((failed == checks.end() ? "none" : failed->name) == defect);
}
