// What no runtime at hand sends, handed to the hook by a made-up one.
#include "backends/rocm/hook.hpp"

#include "backends/rocm/correlation_tracker.hpp"
#include "core/record/session/toy_rig.hpp"

using namespace test;
using namespace gpuprof::rocm;

namespace {

/// A toy window, whose sink and clock the tracker borrows.
template <class Feed>
Profile fed(const Runtime& runtime, Feed&& feed) {
  struct Lender : ToyBackend {
    void start(Sink given, const Options& options) override {
      ToyBackend::start(sink = given, options);
    }
    Sink sink;
  };
  Rig rig(std::make_unique<Lender>());
  REQUIRE(rig.program.start(with_backend("toy")));
  const Sink sink = dynamic_cast<Lender&>(rig.toy).sink;
  StreamNumbers streams;
  CorrelationTracker tracker({sink, ClockId::host, 0, 10}, runtime, streams);
  feed(tracker, [&](auto content, std::int64_t now = 0) {
    tracker.take({sink.window, std::move(content)}, now);
  });
  return rig.stop();
}

Runtime known() {
  return {.layout = layout_for({6, 3}, {})};
}

}  // namespace

TEST_CASE("a question, an announcement and a record without a name do no harm") {
  static Tracer tracer = nullptr;
  static Hip hip(false);
  hip.register_tracer = [](Tracer given) { tracer = given; };
  Hook::install(hip);
  CHECK(tracer(2, 0, nullptr) != 0);  // outside a window

  Hook::open({WindowId{1}, SourceId{1}}, ApiCalls::all);
  std::array<std::uint64_t, 8> record{0, 0, 42};
  tracer(2, 0, reinterpret_cast<void*>(1));  // NOLINT(performance-no-int-to-ptr)
  tracer(2, 0, record.data());
  CHECK(tracer(99, 0, record.data()) != 0);
  Hook::close();

  std::vector<Finished> found;
  Hook::inbox.take([&](Message message) { found.push_back(std::get<Finished>(message.content)); });
  REQUIRE(found.size() == 1);
  CHECK(std::pair(found[0].correlation, found[0].kernel) == std::pair(42UL, std::string()));
}

TEST_CASE("a record that has not come long after its flush is counted as lost") {
  const Runtime runtime = known();
  const Profile profile = fed(runtime, [](CorrelationTracker& tracker, auto send) {
    send(Entered{11, Role::kernel});
    send(Returned{11, 1, "k"});
    const std::uint32_t ticket = tracker.take_flushes(0, false).at(0).ticket;
    send(Flushed{ticket, false});
    send(Flushed{tracker.take_flushes(0, false).at(0).ticket, true});
    tracker.close_flushed(1'000'000);
    CHECK(tracker.has_outstanding(0, 11));
    tracker.close_flushed(1'000'000'000);
    CHECK(!tracker.has_outstanding(0, 11));
  });
  CHECK(profile.completeness().dropped == 1);
}

TEST_CASE("a record may come before its call returns, without a name, or with bad times") {
  const Runtime runtime = known();
  const Profile profile = fed(runtime, [](CorrelationTracker& tracker, auto send) {
    send(Finished{10, 0, true, 5, 6});  // of an earlier window
    send(Entered{11, Role::kernel});
    send(Finished{11, 0, true, 6, 5});
    CHECK(tracker.has_outstanding(0, 11));
    send(Returned{11, 1, "from the call"});
    CHECK(!tracker.has_outstanding(0, 11));
  });
  REQUIRE(profile.activities().size() == 1);
  CHECK(std::pair(profile.activities()[0].name, profile.activities()[0].timing) ==
        std::pair(std::string("from the call"), Timing::invalid));
}

TEST_CASE("a graph's branch keeps its stream, whichever record comes first in each launch") {
  const Runtime runtime = known();
  const Profile profile = fed(runtime, [](CorrelationTracker&, auto send) {
    std::uint64_t correlation = 10;
    const auto launch = [&](std::map<std::uint64_t, std::string> names, bool in_reverse) {
      send(Entered{.correlation = ++correlation, .role = Role::graph, .graph = 1});
      send(Returned{correlation, 1});
      std::vector<std::pair<std::uint64_t, std::string>> nodes(names.begin(), names.end());
      if (in_reverse) std::ranges::reverse(nodes);
      for (const auto& [queue, name] : nodes)
        send(Finished{correlation, 0x11f1, true, 5, 6, 0, queue, name});
    };
    launch({{4, "main"}, {7, "side"}}, false);
    launch({{4, "main"}, {7, "side"}}, true);
    int other_stream = 0;
    send(Entered{++correlation, Role::destroy_stream, {.handle = &other_stream}});
    launch({{3, "main"}, {6, "side"}}, false);
  });
  REQUIRE(profile.activities().size() == 6);
  for (const Activity& node : profile.activities())
    CHECK(node.stream == (node.name == "main" ? 0U : 1U));
}

TEST_CASE("a graph's launch with fewer records than another has lost some, unless it changed") {
  Runtime runtime = known();
  runtime.loses_graph_kernels = GENERATE(false, true);
  const Profile profile = fed(runtime, [](CorrelationTracker& tracker, auto send) {
    std::uint64_t correlation = 10;
    for (const int records : {6, 8, 8, 5, -1, 4, 4}) {
      if (records < 0) {
        send(Entered{++correlation, Role::changes_graph});
        continue;
      }
      send(Entered{.correlation = ++correlation, .role = Role::graph, .graph = 1});
      send(Returned{correlation, 1});
      for (int node = 0; node < records; ++node)
        send(Finished{correlation, 0x11f1, true, 5, 6, 0, 0, "node"});
      send(Flushed{tracker.take_flushes(0, false).at(0).ticket, true});
      tracker.close_flushed(1'000'000'000);
    }
  });
  CHECK(profile.completeness().dropped == 2 + 3);
  CHECK(says(profile, "hip_loses_graph_kernels") == runtime.loses_graph_kernels);
}
