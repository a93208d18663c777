// Questions that many tests ask of a profile.
#pragma once

#include <gpuprof/gpuprof.hpp>

#include <algorithm>
#include <thread>

#include "support/catch.hpp"

namespace test {

inline gpuprof::Options with_backend(const char* name) {
  gpuprof::Options options;
  options.backends = {name};
  return options;
}

template <class Work>
gpuprof::Profile record(const gpuprof::Options& options, Work&& work) {
  struct Window {
    ~Window() {
      if (gpuprof::profiling()) gpuprof::profile_stop();
    }
  } const closed_on_failure;
  const gpuprof::Status status = gpuprof::profile_start(options);
  INFO(status.message);
  REQUIRE(status.code == gpuprof::Status::Code::ok);
  work();
  return gpuprof::profile_stop();
}

inline std::optional<gpuprof::Diagnostic> diagnostic(const gpuprof::Profile& profile,
                                                     std::string_view code) {
  for (const gpuprof::Diagnostic& found : profile.diagnostics()) {
    if (found.code == code) return found;
  }
  return std::nullopt;
}

inline bool says(const gpuprof::Profile& profile, std::string_view code) {
  return diagnostic(profile, code).has_value();
}

inline void require_complete(const gpuprof::Profile& profile) {
  INFO(profile.summary().text());
  REQUIRE(profile.complete());
}

/// The activities in the order in which they were launched.
inline std::vector<gpuprof::Activity> launched(const gpuprof::Profile& profile) {
  auto activities = profile.activities();
  std::ranges::stable_sort(activities, {}, &gpuprof::Activity::correlation);
  return activities;
}

inline gpuprof::ApiCall call_with(const gpuprof::Profile& profile, std::uint64_t correlation) {
  const auto calls = profile.api_calls();
  const auto found = std::ranges::find(calls, correlation, &gpuprof::ApiCall::correlation);
  REQUIRE(found != calls.end());
  return *found;
}

inline std::vector<std::string> call_names(const gpuprof::Profile& profile) {
  std::vector<std::string> names;
  for (const gpuprof::ApiCall& call : profile.api_calls()) names.push_back(call.name);
  return names;
}

/// For what another thread will bring about.
template <class Condition>
void wait_until(Condition&& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) FAIL("gave up waiting");
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

template <class Event>
std::int64_t end_of(const Event& event) {
  return event.start_ns.value() + event.duration_ns.value();
}

}  // namespace test
