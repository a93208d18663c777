#include "core/record/session/stores.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <sys/stat.h>

#include "analysis/aggregate/streaming_aggregator.hpp"
#include "core/record/session/toy_rig.hpp"
#include "support/files.hpp"

using namespace gpuprof;
using namespace std::chrono_literals;
using test::many_scopes;
using test::Rig;

namespace {

Options streaming(const std::string& path) {
  Options options;
  options.stream_to = path;
  return options;
}

void step(Rig& rig, const char* name, std::chrono::nanoseconds length = 1us) {
  GPUPROF_SCOPE(name);
  rig.toy.launch(length);
}

/// Opens a window for the whole process, and returns its store.
std::shared_ptr<core::Store> record_process(Rig& rig, bool from_start = true,
                                            const Options& options = {}) {
  auto store = session::make_store({});
  rig.recorder.process.begin(options, [store] { return store; });
  rig.recorder.process.keep_window_open(from_start);
  return store;
}

Profile end_process(Rig& rig, core::Store& store) {
  rig.recorder.process.end(core::Deadline::after(100ms));
  return detail::ProfileData::make_profile({store.contents()(std::nullopt)});
}

}  // namespace

TEST_CASE("a streamed file opens from the start, fills while recording, and equals the profile") {
  const test::TemporaryFolder folder;
  Rig rig;
  REQUIRE(rig.program.start(streaming(folder / "run")));
  CHECK(test::says(Profile::load(folder / "run"), "file_cut"));
  step(rig, "early");
  test::wait_until([&] { return !Profile::load(folder / "run").activities().empty(); });
  many_scopes(50'000);
  const Profile profile = rig.stop();
  test::require_complete(profile);
  CHECK(profile.scope("one of many").calls == 50'000);

  // The next window takes the name, and the earlier profile still has its records.
  const std::string from_file = Profile::load(folder / "run").api_trace().json();
  REQUIRE(rig.program.start(streaming(folder / "run")));
  rig.stop();
  CHECK((Profile() + profile).api_trace().json() == from_file);
  CHECK(folder.entries() == 1);
}

TEST_CASE("a plain window writes completion watermarks without requesting flushes") {
  struct Watched : test::ToyBackend {
    void poll() override { ++polls; }
    void request_flush(bool) override { ++requests; }
    bool needs_flushes() const override { return !trusted; }
    std::atomic<int> polls{0};
    std::atomic<int> requests{0};
    bool trusted = true;
  };
  auto made = std::make_unique<Watched>();
  Watched& vendor = *made;
  vendor.trusted = GENERATE(true, false);
  Rig rig(std::move(made));
  REQUIRE(rig.program.start({}));
  // Each outlasts a fence, so a streamed window would have to flush.
  for (int steps = 0; steps < 3 || vendor.polls < 50; ++steps) {
    step(rig, "step", 60ms);
    std::this_thread::sleep_for(100ms);
  }
  const auto capture = rig.program.stop();
  CHECK(vendor.requests == 0);

  int watermarks = 0;
  analysis::StreamingAggregator aggregator({1, 1000, 1000});
  capture->for_each_block([&](ThreadId thread, std::string_view records) {
    aggregator.append(thread, records);
    core::for_each_record(records, [&](core::RecordKind kind, std::string_view) {
      watermarks += kind == core::RecordKind::completion_watermark ? 1 : 0;
    });
  });
  CHECK((watermarks > 0) == vendor.trusted);
  const auto whole = detail::ProfileData::make_profile({capture}).scope("step");
  const auto in_parts =
      detail::ProfileData::make_profile({std::move(aggregator).finish(std::nullopt).to_capture()})
          .scope("step");
  CHECK(in_parts.calls == whole.calls);
  CHECK(in_parts.kernels == whole.calls);
  CHECK(in_parts.gpu_ns == whole.gpu_ns);
}

TEST_CASE("a file that cannot be made is refused at the start") {
  Rig rig;
  CHECK_THAT(rig.program.start(streaming("/nonexistent/run")).message,
             has_text("/nonexistent/run: No such file"));
  CHECK_THAT(rig.program.start(streaming("/dev/full")).message, has_text("No space left"));
  CHECK_THAT(rig.program.start(streaming("run.%x")).message, has_text("none of %p"));
  CHECK_FALSE(profiling());
}

TEST_CASE("a full disk stops the stream with a diagnostic, and every record is kept or counted") {
  const test::TemporaryFolder folder;
  Rig rig;
  Profile profile;
  {
    const test::FileSizeLimit limit(GENERATE(2000, 100'000, 1'000'003));
    REQUIRE(rig.program.start(streaming(folder / "run")));
    many_scopes(100'000);
    profile = rig.stop();
  }
  CHECK_THAT(test::diagnostic(profile, "stream_failed").value().message,
             has_text("File too large"));
  CHECK(profile.completeness().kept + profile.completeness().dropped == 100'000);
  const Profile file = Profile::load(folder / "run");
  CHECK(test::says(file, "stream_failed"));
  CHECK_FALSE(test::says(file, "file_damaged"));
  CHECK(file.completeness().kept == profile.completeness().kept);
}

TEST_CASE("a pipe whose reader leaves is an error and not a signal") {
  const test::TemporaryFolder folder;
  REQUIRE(mkfifo((folder / "pipe").c_str(), 0600) == 0);
  const int reader = open((folder / "pipe").c_str(), O_RDONLY | O_NONBLOCK);
  Rig rig;
  REQUIRE(rig.program.start(streaming(folder / "pipe")));
  close(reader);
  step(rig, "kept");
  const Profile profile = rig.stop();
  CHECK_THAT(test::diagnostic(profile, "stream_failed").value().message, has_text("Broken pipe"));
  CHECK(profile.scope("kept").kernels == 1);
}

TEST_CASE("a flight recorder forgets old work, and keeps open scopes and what hangs") {
  Rig rig;
  Options options;
  options.keep_last = 300ms;
  options.stop_timeout = 0ms;
  REQUIRE(rig.program.start(options));
  GPUPROF_SCOPE("main");
  step(rig, "old");
  step(rig, "hung", 10h);
  std::this_thread::sleep_for(1s);
  for (const bool last : {false, true}) {
    Profile profile;
    // Again if the machine was too slow for the work to be recent.
    test::wait_until([&] {
      step(rig, "recent", 0ns);
      profile = last ? rig.stop() : rig.snapshot(0ms);
      return last || profile.completeness().kept >= 4;
    });
    CHECK_THROWS(profile.scope("old"));
    CHECK(profile.scope("main").cut == 1);
    CHECK(profile.completeness().pending == 1);
    CHECK(test::says(profile, "flight_recorder"));
    if (!last) CHECK(profile.scope({"main", "recent"}).kernels >= 1);
  }
}

TEST_CASE("a flight recorder stays within its memory, and says when that shortens its past") {
  Rig rig;
  Options options;
  options.keep_last = 1h;
  options.memory_bytes = 200'000;
  REQUIRE(rig.program.start(options));
  many_scopes(200'000);
  test::wait_until([&] { return rig.snapshot().completeness().kept < 200'000 / 24; });
  CHECK(test::says(rig.stop(), "history_shortened"));
}

TEST_CASE("summary only has exact totals and no events, also in a snapshot and a saved file") {
  const test::TemporaryFolder folder;
  Rig rig;
  Options options = streaming(folder / "whole");
  options.summary_only = true;
  REQUIRE(rig.program.start(options));
  {
    GPUPROF_SCOPE("main");
    for (int round = 0; round < 10; ++round) {
      step(rig, "step", 3ms);
      many_scopes(20'000);
    }
    CHECK(rig.snapshot().scope("step").kernels == 10);
  }
  rig.stop().save(folder / "totals");
  // It grows with the distinct durations, of which a busy machine makes more.
  CHECK(std::filesystem::file_size(folder / "totals") <
        std::filesystem::file_size(folder / "whole") / 100);
  const Profile totals = Profile::load(folder / "totals");
  test::require_complete(totals);
  CHECK(totals.scope("main").calls == 1);
  CHECK(totals.scope("main").gpu_ns == 30'000'000);
  CHECK(totals.scope({"main", "one of many"}).calls == 200'000);
  CHECK(totals.activities().empty());
  CHECK_THAT(totals.trace().text(), has_text("summary_only"));
  CHECK(totals.completeness().kept == Profile::load(folder / "whole").completeness().kept);
}

TEST_CASE("a snapshot without a window says so") {
  CHECK(test::says(Rig().snapshot(), "not_started"));
}

TEST_CASE(
    "a window inside the process's recording has its own work alone, and the recording goes on") {
  const test::TemporaryFolder folder;
  Options options;
  const int mode = GENERATE(0, 1, 2, 3);
  options.summary_only = mode == 1;
  options.keep_last = mode == 2 ? 1h : 0h;
  if (mode == 3) options.stream_to = folder / "own";
  const auto length = GENERATE(0ms, 200ms);  // the longer one outlasts the work before it

  Rig rig;
  const auto store = record_process(rig);
  CHECK_FALSE(profiling());
  {
    GPUPROF_SCOPE("outer");
    step(rig, "before", 20ms);
    REQUIRE(rig.program.start(options));
    CHECK(profiling());
    step(rig, "inside", 1ms);
    std::this_thread::sleep_for(length);
    CHECK(rig.snapshot().scope({"inside"}).kernels == 1);
    step(rig, "inside", 30ms);
    const Profile own = rig.stop();
    step(rig, "after");
    test::require_complete(own);
    CHECK(own.completeness().kept == 6);
    CHECK(own.scope({"inside"}).gpu_ns == 31'000'000);
    if (mode == 3) CHECK(Profile::load(folder / "own").summary().json() == own.summary().json());
    CHECK(rig.program.detach().code == Status::Code::already_started);
  }
  const Profile whole = end_process(rig, *store);
  test::require_complete(whole);
  CHECK(whole.scope("outer").kernels == 4);
  CHECK(whole.scope("outer").cut == 0);
}

TEST_CASE("such a window has its own deadline and its own choice of backends") {
  Rig rig;
  const auto store = record_process(rig);
  step(rig, "earlier", 10h);
  Options options;
  options.stop_timeout = 10ms;
  rig.program.start(options);
  step(rig, "hangs", 10h);
  CHECK(rig.stop().completeness().pending == 1);

  rig.program.start(test::with_backend("none"));
  step(rig, "scope alone");
  CHECK(rig.stop().completeness().kept == 1);
  CHECK(end_process(rig, *store).completeness().pending == 2);
}

TEST_CASE("a recording of the whole process keeps to its choice of backends") {
  struct Counted : test::ToyBackend {
    bool attach(bool, std::vector<Diagnostic>&) override { return ++attaches, true; }
    int attaches = 0;
  };
  Rig rig(std::make_unique<Counted>());
  const bool from_start = GENERATE(true, false);
  const auto store = record_process(rig, from_start, test::with_backend("none"));
  CHECK(rig.recorder.process.attach_on_use("toy").value().empty());
  CHECK(dynamic_cast<Counted&>(rig.toy).attaches == 0);

  REQUIRE(rig.program.start({}));
  step(rig, "inside");
  CHECK(rig.stop().activities().size() == 1);
  const Profile whole = end_process(rig, *store);
  CHECK(whole.scope("inside").calls == 1);
  CHECK(whole.activities().empty());
}

TEST_CASE("a recording of the whole process reports a misspelt backend") {
  Rig rig;
  const auto store = record_process(rig, true, test::with_backend("tov"));
  CHECK(test::says(end_process(rig, *store), "unknown_backend"));
}

TEST_CASE("work from before such a window stays out of it, however late it finishes") {
  Rig rig;
  const auto store = record_process(rig);
  step(rig, "earlier", 600ms);
  rig.program.start({});
  step(rig, "inside");
  std::this_thread::sleep_for(800ms);
  const Profile own = rig.stop();
  test::require_complete(own);
  CHECK(own.activities().size() == 1);
}

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
TEST_CASE("10,000 windows leave no memory behind") {
  Rig rig;
  const auto windows = [&](int count) {
    for (int n = 0; n < count; ++n) {
      rig.program.start({});
      step(rig, "step", 0ns);
      rig.stop().completeness();
    }
    return mallinfo2().uordblks;
  };
  const std::size_t before = windows(100);
  CHECK(windows(10'000) < before + 50'000);
}
#endif
