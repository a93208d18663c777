// The analyses on what an H100 sent for the examples.
#include <set>

#include "analysis/critical_path/paths.hpp"
#include "support/files.hpp"

using namespace gpuprof;

namespace {

Profile stored(const std::string& name) {
  return Profile::load(test::data_file("h100-" + name + ".gpuprof"));
}

std::set<std::string> advice_for(const Profile& profile) {
  std::set<std::string> codes;
  for (const Finding& finding : profile.advice().findings) codes.insert(finding.code);
  return codes;
}

}  // namespace

TEST_CASE("each program gets the verdict that it was built for") {
  const Bound bound = GENERATE(Bound::host, Bound::copy, Bound::kernel, Bound::launch);
  const Profile profile = stored(std::string(to_string(bound)) + "-bound");
  test::require_consistent(profile);
  CHECK(profile.critical_path().bound == bound);
  CHECK(advice_for(profile).empty() == (bound == Bound::kernel));
}

TEST_CASE("the vector addition is told of its tiny copies and its grids of one thread") {
  CHECK(advice_for(stored("vector-add")) == std::set<std::string>{"small_copies", "launch_bound",
                                                                  "pageable_async_copies",
                                                                  "small_grid"});
}
