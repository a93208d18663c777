#include "api/known_work.hpp"

#include <gpuprof/scope.hpp>

#include <algorithm>
#include <numeric>

#include "report/render/table.hpp"
#include "report/views/notes.hpp"

namespace gpuprof::api {
namespace {

using Check = SelfTest::Check;
using report::time_text;

constexpr unsigned group_size = 64;
constexpr std::size_t uploaded_bytes = 256 << 10;
constexpr std::size_t zeroed_bytes = 4096;
constexpr std::size_t downloaded_bytes = 128 << 10;
constexpr int rounds = 10;

struct Step {
  const char* scope;
  ActivityKind kind;
  int stream;
  std::uint64_t size;  // bytes, or a kernel's groups
};

/// Each step depends on the one before, so the device must keep their order.
std::vector<Step> steps() {
  std::vector<Step> all{{"upload", ActivityKind::copy_htod, 0, uploaded_bytes},
                        {"upload", ActivityKind::fill, 0, zeroed_bytes}};
  for (int round = 0; round < rounds; ++round)
    all.push_back({"compute", ActivityKind::kernel, round % 2, 50U + round});
  all.push_back({"download", ActivityKind::copy_dtoh, 1, downloaded_bytes});
  return all;
}

std::int64_t end_of(const Activity& activity) {
  return *activity.start_ns + *activity.duration_ns;
}

/// No operation may start before its call does, or end after the wait for it. The smallest margins
/// bound the error of the clock.
Check check_clock(const Profile& profile, const std::vector<Activity>& found) {
  const std::vector<ApiCall> calls = profile.api_calls();
  std::vector<ScopeCall> waits = profile.scope_calls();
  std::erase_if(waits, [](const ScopeCall& scope) { return scope.path.back() != "wait"; });
  if (waits.size() != found.size())
    return {"clock", false, "The scopes around the waits are missing."};

  std::int64_t after_call = INT64_MAX;
  std::int64_t before_return = INT64_MAX;
  for (std::size_t index = 0; index < found.size(); ++index) {
    const auto call = std::ranges::find(calls, found[index].correlation, &ApiCall::correlation);
    if (call == calls.end() || !call->start_ns || !waits[index].start_ns)
      return {"clock", false, found[index].name + " has no call with times."};
    after_call = std::min(after_call, *found[index].start_ns - *call->start_ns);
    before_return = std::min(
        before_return, *waits[index].start_ns + *waits[index].duration_ns - end_of(found[index]));
  }
  constexpr std::int64_t tolerance_ns = 5000;
  return {"clock", std::min(after_call, before_return) >= -tolerance_ns,
          "At the closest, work starts " + time_text(after_call) + " after its call, and ends " +
              time_text(before_return) + " before its wait does."};
}

}  // namespace

bool do_known_work(core::Workload& workload) {
  std::vector<std::uint32_t> sent(uploaded_bytes / 4);
  std::iota(sent.begin(), sent.end(), 7U);
  std::vector<std::uint32_t> received(downloaded_bytes / 4);
  std::vector<std::uint32_t> expected(sent.begin(), sent.begin() + std::ssize(received));
  for (const Step& step : steps()) {
    GPUPROF_SCOPE(step.scope);
    if (step.kind == ActivityKind::copy_htod) workload.upload(step.stream, sent.data(), step.size);
    if (step.kind == ActivityKind::copy_dtoh)
      workload.download(step.stream, received.data(), step.size);
    if (step.kind == ActivityKind::fill) {
      workload.zero(step.stream, step.size);
      std::fill_n(expected.begin(), step.size / 4, 0U);
    }
    if (step.kind == ActivityKind::kernel) {
      workload.increment(step.stream, static_cast<unsigned>(step.size), group_size);
      std::for_each_n(expected.begin(), step.size * group_size,
                      [](std::uint32_t& word) { ++word; });
    }
    GPUPROF_SCOPE("wait");
    workload.wait(step.stream);
  }
  return received == expected;
}

std::vector<Check> check_known_work(const Profile& profile, const Device& device) {
  std::vector<Check> checks{
      {"complete", profile.complete(), profile.complete() ? "Nothing was lost." : ""}};
  for (const Diagnostic& diagnostic : profile.diagnostics()) {
    if (diagnostic.severity != Severity::info)
      checks[0]
          .detail.append(checks[0].detail.empty() ? "" : " ")
          .append(report::describe(diagnostic));
  }
  std::vector<Activity> found = profile.activities();
  std::ranges::stable_sort(found, {}, &Activity::correlation);
  const std::string count = report::counted(found.size(), "operation");
  const std::vector<Step> wanted = steps();
  if (found.size() != wanted.size() ||
      std::ranges::count(found, Timing::kept, &Activity::timing) != std::ssize(found)) {
    checks.push_back(
        {"counts", false,
         count + ", where " + std::to_string(wanted.size()) + " with times were expected."});
    return checks;
  }

  // `mismatch` says how an operation differs from its step, or nothing.
  const auto check_each = [&](const char* name, std::string if_passed, const auto& mismatch) {
    Check& check = checks.emplace_back(Check{name, true, std::move(if_passed)});
    for (std::size_t index = 0; index < wanted.size() && check.passed; ++index) {
      if (const std::string why = mismatch(wanted[index], found[index], index); !why.empty())
        check = {
            name, false,
            "Operation " + std::to_string(index + 1) + ", " + found[index].name + ", " + why + "."};
    }
  };
  check_each("counts", count + " of the right kinds and names.",
             [](const Step& step, const Activity& one, auto) -> std::string {
               if (one.kind != step.kind)
                 return std::string("is a ") + to_string(one.kind) + ", not a " +
                        to_string(step.kind);
               return one.kind != ActivityKind::kernel || one.name == core::Workload::kernel_name
                          ? ""
                          : "has the wrong name";
             });
  check_each("bytes", "Each transfer has its size, and each kernel its grid.",
             [](const Step& step, const Activity& one, auto) -> std::string {
               if (step.kind != ActivityKind::kernel)
                 return one.bytes == step.size ? "" : "has " + report::counted(one.bytes, "byte");
               return one.grid == Dim3{step.size} && one.block == Dim3{group_size}
                          ? ""
                          : "has the wrong grid or block";
             });
  check_each("places", "Each has its scope, device and stream.",
             [&](const Step& step, const Activity& one, auto) -> std::string {
               if (one.scope != ScopePath{step.scope}) return "is in the wrong scope";
               if (one.device != device.index) return "is on the wrong device";
               return (one.stream == found[0].stream) == (step.stream == 0)
                          ? ""
                          : "is on the wrong stream";
             });
  check_each("order", "Each starts after the one before has ended.",
             [&](const Step&, const Activity& one, std::size_t index) -> std::string {
               return index == 0 || *one.start_ns >= end_of(found[index - 1])
                          ? ""
                          : "starts before the one before has ended";
             });
  checks.push_back(check_clock(profile, found));
  return checks;
}

}  // namespace gpuprof::api
