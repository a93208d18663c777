#pragma once

#include <set>

#include "report/profile_data.hpp"
#include "support/catch.hpp"

namespace test {

/// Checks that a window declares its backend's facts and the role of each call in it, so that no
/// reader has to derive them.
inline void check_declared(const gpuprof::Profile& profile, const std::string& backend) {
  namespace core = gpuprof::core;
  const core::Capture& window = *gpuprof::detail::ProfileData::of(profile)->windows().at(0);
  std::set<std::string> declared;
  window.for_each<core::ApiFacts>([&](const auto& api) { declared.emplace(api.backend); });
  CHECK(declared.contains(backend));
  window.for_each<core::CallRole>([&](const auto& role) { declared.emplace(role.name); });
  REQUIRE_FALSE(profile.api_calls().empty());
  for (const gpuprof::ApiCall& call : profile.api_calls()) {
    INFO(call.name);
    CHECK(declared.contains(call.name));
  }
}

}  // namespace test
