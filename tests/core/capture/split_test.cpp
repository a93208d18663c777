#include "core/capture/split.hpp"

#include "support/made_up.hpp"
#include "support/profiles.hpp"

using namespace gpuprof;

namespace {

struct FutureRecord {
  static constexpr core::RecordKind record_kind{200};
  static constexpr core::RecordTraits traits{core::RecordClass::event};
  static std::tuple<int> fields() { return {1}; }
};

struct Halves {
  Halves(const core::Capture& window, std::int64_t time) {
    core::split(window, core::Stamp{time}, core::into(*earlier), core::into(*later));
  }

  /// How many records of the kind the earlier and the later half have.
  std::array<int, 2> count(core::RecordKind wanted) const {
    std::array<int, 2> counts{};
    for (const auto& half : {earlier, later}) {
      half->for_each_block([&](ThreadId, std::string_view records) {
        core::for_each_record(records, [&](core::RecordKind kind, std::string_view) {
          counts[half == later ? 1 : 0] += kind == wanted ? 1 : 0;
        });
      });
    }
    return counts;
  }

  std::shared_ptr<core::Capture> earlier = std::make_shared<core::Capture>(~std::size_t{0});
  std::shared_ptr<core::Capture> later = std::make_shared<core::Capture>(~std::size_t{0});
};

}  // namespace

TEST_CASE("each record goes to the half that its rule names") {
  using core::RecordKind;
  test::MadeUpWindow window;
  constexpr core::SourceId source = test::MadeUpWindow::source;
  window.add(core::WindowFact{core::Fact::tracked_only});
  window.add(core::Loss{source, core::LossCause::vendor, 3});
  window.begin("early", 5);
  window.call("launch", 1, 10, 5);
  window.end(20);
  window.call("wait", 2, 60, 5);
  window.kernel("launched early", 1, 70, 5);
  window.add(core::Wait{source, core::Correlation{2}});
  window.allocate(0, 30, 1, 64);
  window.allocate(0, 80, 2, 64);
  window.add(core::Sample{.start = core::Stamp{90}});
  window.add(core::Gap{});
  window.stop(100);

  const Halves halves(window.capture(), 50);
  using Counts = std::array<int, 2>;
  CHECK(halves.count(RecordKind::window_fact) == Counts{1, 1});
  CHECK(halves.count(RecordKind::loss) == Counts{1, 0});
  CHECK(halves.count(RecordKind::scope_end) == Counts{1, 0});
  CHECK(halves.count(RecordKind::call) == Counts{1, 1});
  CHECK(halves.count(RecordKind::operation) == Counts{1, 0});
  CHECK(halves.count(RecordKind::wait) == Counts{0, 1});
  CHECK(halves.count(RecordKind::allocation) == Counts{1, 1});
  CHECK(halves.count(RecordKind::sample) == Counts{0, 1});
  CHECK(halves.count(RecordKind::gap) == Counts{1, 1});
  CHECK(halves.count(RecordKind::diagnostic) == Counts{0, 0});
}

TEST_CASE("a kind from a later version goes to neither half, and every profile says so") {
  test::MadeUpWindow window;
  window.add(FutureRecord{});
  window.call("launch", 1, 60, 5);
  window.add(FutureRecord{});
  const Profile whole = window.stop(100);
  CHECK(test::says(whole, "records_unknown"));
  CHECK(whole.complete());

  const Halves halves(window.capture(), 50);
  CHECK(halves.count(FutureRecord::record_kind) == std::array{0, 0});
  CHECK(halves.count(core::RecordKind::call) == std::array{0, 1});
  for (const auto& half : {halves.earlier, halves.later})
    CHECK(test::says(detail::ProfileData::make_profile({half}), "records_unknown"));
}
