#include "core/record/buffer.hpp"

#include <map>
#include <random>
#include <thread>

#include "core/record/scopes.hpp"
#include "core/record/sink.hpp"
#include "support/profiles.hpp"

using namespace gpuprof::base;
using namespace gpuprof::core;

namespace {

std::uint64_t take_dropped() {
  std::uint64_t count = 0;
  for (const Loss& loss : Buffer::take_losses()) count += is_counted(loss.cause) ? loss.count : 0;
  return count;
}

struct Tally {
  std::atomic<std::uint64_t> admitted{0};
  std::atomic<std::uint64_t> refused{0};
  std::atomic<std::uint64_t> refused_inside{0};  // with one window open before and after
};

void nest_at_random(std::minstd_rand& random, Tally& tally, int depth) {
  gpuprof::detail::Token token = 0;
  const WindowId before = Buffer::window();
  if (gpuprof::profiling()) {
    static gpuprof::detail::Site site;
    const std::string name(random() % 40, 'n');
    token = random() % 2 == 0 ? gpuprof::detail::begin_literal(site, "literal")
                              : gpuprof::detail::begin_named(name.c_str());
    ++(token != 0 ? tally.admitted : tally.refused);
    if (token == 0 && gpuprof::profiling() && before != WindowId::none &&
        before == Buffer::window())
      ++tally.refused_inside;
  }
  const gpuprof::detail::ScopeGuard guard(token);
  while (depth < 6 && random() % 2 == 0) nest_at_random(random, tally, depth + 1);
}

}  // namespace

TEST_CASE("with many writers that come and go, produced = kept + dropped, in each thread's order") {
  const auto seed = GENERATE(1U, 2U, 3U, 4U, 5U, 6U);
  std::minstd_rand random(seed);
  Buffer::reserve(Chunk::capacity << (1 + seed));  // from far too small to ample
  const Sink sink{Buffer::open(), SourceId{1}};

  std::atomic<std::uint64_t> produced{0};
  std::atomic<std::uint64_t> stored{0};
  std::atomic<int> running{8};
  std::vector<std::jthread> parents;
  for (std::uint64_t parent = 0; parent < 8; ++parent) {
    parents.emplace_back([&, parent, count = 500 + random() % 4000] {
      for (std::uint64_t child = 0; child < 6; ++child) {
        std::jthread([&] {
          for (std::uint64_t n = 1; n <= count; ++n, ++produced) {
            stored += sink.write(Operation{.queue = QueueId{parent * 6 + child},
                                           .correlation = Correlation{n}})
                          ? 1
                          : 0;
          }
        }).join();
      }
      --running;
    });
  }

  std::uint64_t kept = 0;
  bool ordered = true;
  std::map<QueueId, Correlation> latest;
  const Buffer::Reader read = [&](ThreadId, std::string_view bytes) {
    ordered &= for_each_record(bytes, [&](RecordKind kind, std::string_view body) {
      dispatch<Operation>(kind, body, [&](const Operation& operation) {
        ordered &=
            std::exchange(latest[operation.queue], operation.correlation) < operation.correlation;
        ++kept;
      });
    });
  };
  while (running != 0) {
    Buffer::drain(read);
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 500));
  }
  parents.clear();
  Buffer::close(read);

  CHECK(ordered);
  CHECK(kept > 0);
  CHECK(kept == stored);
  CHECK(produced == kept + take_dropped());
}

TEST_CASE("while start and stop race with scopes, each is kept, dropped, or after the stop") {
  const auto seed = GENERATE(1U, 2U, 3U, 4U);
  const bool tiny = seed % 2 == 0;
  gpuprof::Options options = test::with_backend("none");
  if (tiny) options.buffer_bytes = 2 * Chunk::capacity;
  std::atomic<bool> done{false};
  Tally tally;
  std::vector<std::jthread> parents;
  for (unsigned parent = 0; parent < 4; ++parent) {
    parents.emplace_back([&, parent] {
      for (unsigned child = 0; !done; ++child) {
        std::jthread([&] {
          std::minstd_rand own(seed * 1000 + parent * 100 + child);
          for (int round = 0; round < 40; ++round) nest_at_random(own, tally, 0);
        }).join();
      }
    });
  }

  std::minstd_rand random(seed);
  std::uint64_t kept = 0;
  std::uint64_t dropped = 0;
  std::uint64_t other = 0;
  for (int window = 0; window < 100 || kept == 0 || (tiny && dropped == 0); ++window) {
    gpuprof::profile_start(options);
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 1000));
    const gpuprof::Completeness counts = gpuprof::profile_stop().completeness();
    kept += counts.kept;
    dropped += counts.dropped;
    other += counts.invalid + counts.untimed + counts.pending;
  }
  done = true;
  parents.clear();
  CHECK(other == 0);
  CHECK(kept == tally.admitted);
  // From outside, a refusal during the stop itself cannot be told from a drop.
  CHECK(dropped >= tally.refused_inside);
  CHECK(dropped <= tally.refused);
}

TEST_CASE("a tiny buffer drops whole scopes, counts them, and keeps the nesting") {
  gpuprof::Options options = test::with_backend("none");
  options.buffer_bytes = 64 << 10;
  const gpuprof::Profile profile = test::record(options, [] {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int thread = 0; thread < 4; ++thread) {
      threads.emplace_back([] {
        for (int n = 0; n < 20'000; ++n) {
          GPUPROF_SCOPE("outer");
          GPUPROF_SCOPE(std::string(100, 'i'));
        }
      });
    }
  });
  const gpuprof::Completeness counts = profile.completeness();
  CHECK(counts.dropped > 0);
  CHECK(counts.kept + counts.dropped == 160'000);
  CHECK(test::says(profile, "buffer_full"));
  for (const gpuprof::ScopeStats& row : profile.scopes().rows) {
    CHECK(row.cut == 0);
    CHECK(row.path.size() <= 2);
  }
}

TEST_CASE("the default pool takes 200,000 scopes with the drain stalled") {
  Buffer::reserve(gpuprof::Options{}.buffer_bytes);
  Buffer::open();
  gpuprof::detail::Site site{};
  set_audience(gpuprof::detail::in_window, true);
  for (int n = 0; n < 200'000; ++n)
    gpuprof::detail::end_scope(gpuprof::detail::begin_literal(site, "burst"));
  set_audience(gpuprof::detail::in_window, false);
  std::size_t bytes = 0;
  Buffer::close([&](ThreadId, std::string_view records) { bytes += records.size(); });
  CHECK(take_dropped() == 0);
  CHECK(bytes / 200'000 == 24);
}

TEST_CASE("the drain reads a chunk that is still open, and a closed window takes nothing") {
  Buffer::reserve(2 * Chunk::capacity);
  const WindowId window = Buffer::open();
  std::string seen;
  const Buffer::Reader read = [&](ThreadId, std::string_view bytes) { seen = bytes; };
  for (const char* text : {"first", "second"}) {
    CHECK(Buffer::append(window, StringDef{StringId{1}, text}));
    Buffer::drain(read);
    CHECK(seen.ends_with(text));
  }
  CHECK(seen.find("first") == std::string::npos);
  Buffer::close(read);
  CHECK_FALSE(Buffer::append(window, StringDef{}));
}

TEST_CASE("a dropped record of any kind is counted, and every cause has its own counter") {
  Buffer::reserve(2 * Chunk::capacity);
  const Sink sink{Buffer::open(), SourceId{1}};
  while (sink.write(WindowEnd{})) {
  }
  Buffer::take_losses();
  const auto taken = [] {
    std::map<LossCause, std::uint64_t> counts;
    for (const Loss& loss : Buffer::take_losses()) counts[loss.cause] = loss.count;
    return counts;
  };
  using Counts = decltype(taken());
  std::uint64_t kinds = 0;
  for (int number = 0; number < 256; ++number) {
    visit_kind(static_cast<RecordKind>(number), [&]<class Record>(std::type_identity<Record>) {
      CHECK_FALSE(sink.write(Record{}));
      ++kinds;
    });
  }
  // Completeness counts two kinds of scope, ranges, calls and operations.
  CHECK(taken() == Counts{{LossCause::buffer_full, 5}, {LossCause::links, kinds - 5}});
  sink.drop(LossCause::not_written);
  sink.drop(LossCause{255});
  CHECK(taken() == Counts{{LossCause::not_written, 1}, {LossCause{255}, 1}});
  Buffer::close([](ThreadId, std::string_view) {});
}
