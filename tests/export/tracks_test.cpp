// The layout that all viewers get, on random schedules, and the library's own calls.
#include "export/model/tracks.hpp"

#include <nlohmann/json.hpp>

#include "analysis/critical_path/simulator.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace {

using namespace gpuprof;
using namespace gpuprof::exporting;

ExportModel scene_for(const Profile& profile, const ExportOptions& options) {
  Progress progress(false);
  return model_of(detail::ProfileData::of(profile)->windows(), options, Depth::explained, progress);
}

TEST_CASE("every event is on one track, and each track nests") {
  for (unsigned seed = 0; seed < 8; ++seed) {
    CAPTURE(seed);
    const Profile profile =
        test::Simulator(seed, {.skew_ns = 3000 * (4 - std::int64_t{seed}), .lost_percent = seed})
            .profile;
    const ExportModel model = scene_for(profile, {});
    std::set<std::pair<SliceKind, Index>> seen;
    std::uint64_t faults = 0;
    for (const Track& track : tracks_of(model.processes.at(0), 2)) {
      std::int64_t now = 0;
      const auto reach = [&](std::int64_t time) {
        faults += std::exchange(now, time) > time ? 1 : 0;
      };
      walk(
          track,
          [&](const exporting::Slice& slice, std::size_t depth) {
            reach(slice.start);
            faults += depth != 0 && track.kind != TrackKind::stack ? 1 : 0;
            faults += slice.is_event() && !seen.emplace(slice.kind, slice.item).second ? 1 : 0;
          },
          [&](const exporting::Slice& slice) { reach(slice.end); });
      faults += track.kind == TrackKind::queued && track.lane >= 2 ? 1 : 0;
    }
    CHECK(faults == 0);
    CHECK(seen.size() == profile.completeness().kept);
  }
}

TEST_CASE(
    "a stretch of time keeps the operations that overlap it, with their launches and scopes") {
  for (unsigned seed = 0; seed < 8; ++seed) {
    CAPTURE(seed);
    const Profile profile = test::Simulator(seed).profile + test::Simulator(seed + 8).profile;
    const Interval wanted{profile.duration_ns() / 10 * seed,
                          profile.duration_ns() / 10 * (seed + 2)};
    std::vector<std::pair<std::int64_t, ScopePath>> expected;
    for (const Activity& one : profile.activities()) {
      const std::int64_t start = one.start_ns.value();
      if (start < wanted.end && start + one.duration_ns.value() > wanted.start)
        expected.emplace_back(start, one.scope);
    }
    const ExportModel model = scene_for(profile, {.start_ns = wanted.start, .end_ns = wanted.end});
    const Timeline& timeline = model.processes.at(0).timeline;
    std::vector<std::pair<std::int64_t, ScopePath>> found;
    for (const analysis::DeviceOperation& one : timeline.operations) {
      const analysis::HostCall& launch = timeline.calls.at(one.call);
      if (launch.correlation == one.correlation)
        found.emplace_back(one.start, timeline.path_names(timeline.spans.at(launch.span).path));
    }
    std::ranges::sort(expected);
    std::ranges::sort(found);
    CHECK((!found.empty() && found == expected));
    CHECK(model.processes[0].explanation->totals.window_ns == wanted.length());
  }
}

TEST_CASE("a program writes its own exports, and a failed one leaves the file as it was") {
  const Profile profile = test::Simulator(1).profile;
  const test::TemporaryFolder folder;
  std::ostringstream json;
  profile.export_to(json, ExportFormat::chrome);
  const nlohmann::json events = nlohmann::json::parse(json.str()).at("traceEvents");
  const auto kernels = std::ranges::count_if(
      events, [](const auto& event) { return event.value("cat", "") == "kernel"; });
  CHECK(kernels == std::ranges::count(profile.activities(), ActivityKind::kernel, &Activity::kind));

  profile.export_to(folder / "page", ExportFormat::html, {.title = "first"});
  const std::string page = test::read_file(folder / "page");
  CHECK((page.starts_with("<!doctype html>") && page.ends_with("</html>\n")));
  CHECK_THROWS_WITH(profile.export_to(folder / "page", ExportFormat::html, {.scope = "absent"}),
                    has_text("absent"));
  {
    const test::FileSizeLimit full(1000);
    CHECK_THROWS_AS(profile.export_to(folder / "page", ExportFormat::html), Error);
  }
  CHECK((test::read_file(folder / "page") == page));
  CHECK(folder.entries() == 1);

  json.setstate(std::ios::failbit);
  CHECK_THROWS_WITH(profile.export_to(json, ExportFormat::svg), has_text("stream"));
}

}  // namespace
