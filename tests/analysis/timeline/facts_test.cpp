#include "support/files.hpp"
#include "support/made_up.hpp"
#include "support/profiles.hpp"

using namespace gpuprof;

namespace {

analysis::DeclaredFacts facts_in(const Profile& profile) {
  return detail::ProfileData::of(profile)->timeline().facts;
}

/// The profile itself, saved and loaded, loaded as totals, and those totals saved and loaded.
std::vector<Profile> in_every_form(const Profile& profile) {
  const test::TemporaryFolder folder;
  profile.save(folder / "events");
  Profile::load_totals(folder / "events").save(folder / "totals");
  return {profile, Profile::load(folder / "events"), Profile::load_totals(folder / "events"),
          Profile::load(folder / "totals")};
}

}  // namespace

TEST_CASE("a profile knows who recorded it, also as totals and once it is saved") {
  using analysis::Origin;
  const auto check = [](const auto& record, Origin expected) {
    test::MadeUpWindow window;
    window.add(record);
    for (const Profile& profile : in_every_form(window.stop(100)))
      CHECK(facts_in(profile).origin() == expected);
  };
  check(core::RunMark{}, Origin::linked);
  check(core::RunMark{"written by 1"}, Origin::command);
  check(core::RunMark{"written by 1", true}, Origin::environment);
  check(core::WindowFact{core::Fact::imported}, Origin::imported);
  check(core::DiagnosticRecord{Severity::info, "imported"}, Origin::imported);
}

TEST_CASE("a declared fact overrides what a name suggests, also as totals and once it is saved") {
  test::MadeUpWindow window;
  window.add(core::ApiFacts{.backend = "cuda", .default_stream = 3});
  window.add(core::CallRole{.name = "cudaFree", .polls = true});
  window.add(core::DriverCost{"opencl", 0, 12});
  for (const Profile& profile : in_every_form(window.stop(100))) {
    const analysis::DeclaredFacts facts = facts_in(profile);
    CHECK(facts.api("cuda").default_stream == 3U);
    CHECK((facts.role("cudaFree").polls && !facts.role("cudaFree").frees));
    CHECK(facts.driver_cost_ns({.backend = "opencl", .name = "NVIDIA H100"}) == 12U);
  }
}

TEST_CASE("a capture of release 0.4 gets the facts that it could not declare") {
  const auto facts = facts_in(Profile::load(test::data_file("h100-counters.gpuprof")));
  CHECK(facts.has(core::Fact::kernels_replayed));
  CHECK_FALSE(facts.has(core::Fact::imported));
  CHECK(facts.api("cuda").blocking_copies_use_default_stream);
  CHECK(facts.role("cudaFree").waits_for_device);
}
