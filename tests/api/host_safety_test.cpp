// Hosts that cancel threads, have thousands of them, close descriptors, or never repeat a name.
#include <gpuprof/external.hpp>

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <latch>

#include "support/files.hpp"
#include "support/profiles.hpp"

using namespace gpuprof;
using namespace std::chrono_literals;
using namespace test;

namespace {

void make_scopes(int count) {
  for (int made = 0; made < count; ++made) {
    GPUPROF_SCOPE("work");
  }
}

void wait_for_drain() {
  snapshot(0ms);
  std::this_thread::sleep_for(50ms);
}

long open_descriptors() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

void cancel_during(void (*step)()) {
  static std::atomic<int> steps;
  steps = 0;
  pthread_t thread{};
  const auto loop = [](void* function) -> void* {
    for (;; ++steps) {
      make_scopes(10);
      reinterpret_cast<void (*)()>(function)();
      pthread_testcancel();
    }
  };
  REQUIRE(pthread_create(&thread, nullptr, loop, reinterpret_cast<void*>(step)) == 0);
  wait_until([] { return steps > 1; });
  pthread_cancel(thread);
  void* result = nullptr;
  pthread_join(thread, &result);
  CHECK(result == PTHREAD_CANCELED);
}

/// Threads that each make one scope, and then stay alive for this object's lifetime.
class ParkedThreads {
 public:
  explicit ParkedThreads(int count) : parked_(count) {
    for (int started = 0; started < count; ++started) {
      threads_.emplace_back([this] {
        make_scopes(1);
        parked_.count_down();
        released_.wait();
      });
    }
    parked_.wait();
  }
  ~ParkedThreads() { released_.count_down(); }

 private:
  std::latch parked_;
  std::latch released_{1};
  std::vector<std::jthread> threads_;
};

}  // namespace

TEST_CASE("a thread can be cancelled while it takes snapshots", "[cancel]") {
  const TemporaryFolder folder;
  ExternalDevice gpu({});
  Options options = with_backend("external");
  options.stream_to = folder / "stream";
  require_complete(record(options, [&] {
    // The unfinished span makes each snapshot sleep, which is a cancellation point.
    ExternalSpan running = gpu.submit({"running"});
    for (int round = 0; round < 10; ++round) cancel_during([] { snapshot(2ms); });
    running.finish(1, 2);
  }));
}

TEST_CASE("a thread can be cancelled at always-on mode's quiet points", "[cancel]") {
  REQUIRE(always_on_start({.budget = 0.5, .recording = with_backend("none")}));
  for (int round = 0; round < 10; ++round) cancel_during([] { quiet_point(); });
  CHECK_FALSE(says(always_on_stop(), "stop_failed"));
}

TEST_CASE("10,000 threads that come and go lose nothing", "[threads]") {
  const Profile profile = record(with_backend("none"), [] {
    for (int round = 0; round < 4; ++round) const ParkedThreads threads(2'500);
    make_scopes(1'000);
  });
  require_complete(profile);
  CHECK(profile.completeness().kept == 11'000);
}

TEST_CASE("3,000 live threads do not stop another from recording", "[threads]") {
  const Profile profile = record(with_backend("none"), [] {
    const ParkedThreads threads(3'000);
    make_scopes(100'000);
  });
  require_complete(profile);
  CHECK(profile.completeness().kept == 103'000);
}

TEST_CASE("idle threads give their chunks back, and record again afterwards", "[threads]") {
  constexpr int thread_count = 100;
  constexpr int scopes_each = 2'000;  // more than a thread's first, private chunk holds
  Options options = with_backend("none");
  options.buffer_bytes = 1 << 20;  // 32 chunks
  const Profile profile = record(options, [&] {
    std::atomic<int> turn{0};
    std::vector<std::jthread> threads;
    threads.reserve(thread_count);
    for (int index = 0; index < thread_count; ++index) {
      threads.emplace_back([&, index] {
        GPUPROF_SCOPE("open while idle");
        for (const int mine : {index, index + thread_count}) {
          for (int seen = turn; seen != mine; seen = turn) turn.wait(seen);
          make_scopes(scopes_each);
          if (mine % 8 == 7) wait_for_drain();
          ++turn;
          turn.notify_all();
        }
      });
    }
  });
  require_complete(profile);
  CHECK(profile.completeness().kept == std::uint64_t{thread_count} * (2 * scopes_each + 1));
}

TEST_CASE("a spilled window survives the closing of every descriptor", "[close]") {
  const TemporaryFolder folder;
  Options options = with_backend("none");
  options.memory_bytes = 1 << 20;
  const Profile profile = record(options, [&] {
    make_scopes(300'000);
    wait_for_drain();
    for (int descriptor = 3; descriptor < 100; ++descriptor) close(descriptor);
    for (int opened = 0; opened < 10; ++opened)
      open((folder / "mine").c_str(), O_RDWR | O_CREAT, 0600);
    make_scopes(300'000);
  });
  require_complete(profile);
  CHECK(profile.completeness().kept == 600'000);
  CHECK(read_file(folder / "mine").empty());
}

TEST_CASE("profiles that read from streamed files share a few descriptors", "[bounds]") {
  const TemporaryFolder folder;
  Options options = with_backend("none");
  options.stream_to = folder / "stream";
  const long before = open_descriptors();
  // A small window is copied, and a large one stays in its file, which the next one replaces.
  for (const int scopes : {10, 150'000}) {
    std::vector<Profile> profiles;
    for (int window = 0; window < 12; ++window)
      profiles.push_back(record(options, [&] { make_scopes(scopes + window); }));
    CHECK(open_descriptors() <= before + (scopes == 10 ? 0 : 8));
    for (const int window : {0, 10, 11})
      CHECK(profiles[window].completeness().kept == static_cast<std::uint64_t>(scopes + window));
  }
}

TEST_CASE("a replaced file keeps its mode", "[bounds]") {
  namespace fs = std::filesystem;
  const TemporaryFolder folder;
  const fs::perms only_owner = fs::perms::owner_read | fs::perms::owner_write;
  for (const char* name : {"stream", "saved", "page"}) {
    write_file(folder / name, "old");
    fs::permissions(folder / name, only_owner);
  }
  Options options = with_backend("none");
  options.stream_to = folder / "stream";
  const Profile profile = record(options, [] { make_scopes(1); });
  profile.save(folder / "saved");
  profile.export_to(folder / "page", ExportFormat::html);
  for (const char* name : {"stream", "saved", "page"}) {
    CHECK(read_file(folder / name) != "old");
    CHECK(fs::status(folder / name).permissions() == only_owner);
  }
}

TEST_CASE("a disk that was full for a moment loses nothing", "[bounds]") {
  const TemporaryFolder folder;
  Options options = with_backend("none");
  options.memory_bytes = 1 << 20;
  if (GENERATE(false, true)) options.stream_to = folder / "stream";
  const Profile profile = record(options, [] {
    {
      const FileSizeLimit full(100'000);
      make_scopes(300'000);
      std::this_thread::sleep_for(200ms);
    }
    make_scopes(100'000);
    wait_for_drain();
  });
  require_complete(profile);
  CHECK(profile.completeness().kept == 400'000);
  if (!options.stream_to.empty())
    CHECK(Profile::load_totals(options.stream_to).completeness().kept == 400'000);
}

TEST_CASE("submits past the bound of the external queue are counted", "[bounds]") {
  constexpr std::uint64_t submits = 200'000;
  std::vector<ExternalSpan> spans;
  std::optional<ExternalDevice> gpu;
  // The drain cannot take from the queue while `collect` runs.
  gpu.emplace(ExternalDeviceInfo{.collect = [&] {
    for (std::uint64_t count = spans.size() == 1 ? 1 : submits; count < submits; ++count)
      spans.push_back(gpu->submit({"flood"}));
    for (ExternalSpan& span : spans) span.finish(1, 2);
  }});
  Options options = with_backend("external");
  options.buffer_bytes = 16 << 20;
  const Profile profile = record(options, [&] {
    spans.push_back(gpu->submit({"first"}));
    snapshot(10s);
  });
  const Completeness counts = profile.completeness();
  CHECK(says(profile, "submits_too_fast"));
  CHECK(counts.dropped > submits);
  CHECK(counts.kept + counts.dropped == 2 * submits);
}

TEST_CASE("kernel names past the bound share one row", "[bounds]") {
  constexpr int bound = 32'768;
  ExternalDevice gpu({});
  Options options = with_backend("external");
  options.summary_only = GENERATE(false, true);
  const Profile profile = record(options, [&] {
    for (int name = 0; name < bound + 100; ++name)
      gpu.submit({"kernel_" + std::to_string(name)}).finish(1, 2);
    gpu.submit({"kernel_0"}).finish(1, 2);
  });
  const auto rows = profile.summary().gpu_activities;
  REQUIRE(rows.size() == bound + 1);
  CHECK(std::pair(rows[0].name, rows[0].calls) ==
        std::pair<std::string, std::uint64_t>("(other kernels)", 100));
  CHECK(std::pair(rows[1].name, rows[1].calls) ==
        std::pair<std::string, std::uint64_t>("kernel_0", 2));
  CHECK(says(profile, "too_many_kernels"));
}

TEST_CASE("scope names past the bound share one row when a file is read", "[bounds]") {
  constexpr std::size_t bound = 65'536;
  const TemporaryFolder folder;
  Options options = with_backend("none");
  options.stream_to = folder / "stream";
  record(options, [] {
    for (std::size_t request = 0; request < bound + 1'000; ++request) {
      GPUPROF_SCOPE("request " + std::to_string(request));
    }
  });
  const Profile totals = Profile::load_totals(options.stream_to);
  const auto rows = totals.scopes().rows;
  CHECK(rows.size() <= bound + 2);
  std::uint64_t calls = 0;
  for (const ScopeStats& row : rows) calls += row.path.empty() ? 0 : row.calls;
  CHECK(calls == bound + 1'000);
  CHECK(totals.scope("(other scopes)").calls >= 1'000);
  CHECK(says(totals, "too_many_scopes"));
}
