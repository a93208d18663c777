#include "backends/rocm/hsa/submission.hpp"

#include <algorithm>

#include "backends/rocm/hook.hpp"
#include "core/device/ceilings.hpp"
#include "core/inject/environment.hpp"
#include "core/record/host_clock.hpp"

namespace gpuprof::rocm::hsa {

const std::vector<HipDevice>& SubmissionWriter::devices() {
  const Runtime* hip = Hook::runtime();
  if (!devices_.empty() && (hip == nullptr || hip->devices.size() == hip_devices_)) return devices_;
  devices_ = hip != nullptr ? hip->devices : std::vector<HipDevice>();
  hip_devices_ = devices_.size();
  // HIP may number the GPUs in another order than HSA, so then their numbers must not collide.
  const bool hip_renumbers = has_hip_ && (!core::value_of("HIP_VISIBLE_DEVICES").empty() ||
                                          !core::value_of("CUDA_VISIBLE_DEVICES").empty());
  std::uint64_t next = hip_renumbers ? 100 : 0;
  for (const Word agent : all_agents(
           [](auto visit, void*data) { return succeeds(hsa_iterate_agents, visit, data); })) {
    std::uint32_t type = 0;
    succeeds(hsa_agent_get_info, agent, agent_type, &type);
    if (type != gpu_agent) continue;
    const std::uint64_t index =
        std::max<std::uint64_t>(next++, hip_renumbers ? 0 : devices_.size());
    if (std::ranges::count(devices_, agent, &HipDevice::agent) != 0) continue;
    std::array<char, 65> name{};  // HSA writes up to 64 bytes
    std::uint32_t units = 0;
    succeeds(hsa_agent_get_info, agent, agent_product_name, name.data());
    succeeds(hsa_agent_get_info, agent, agent_compute_units, &units);
    devices_.push_back({{"rocm", index, name.data(), "HSA", units, {}, false}, {}, agent});
  }
  return devices_;
}

std::optional<std::uint64_t> SubmissionWriter::device_of(Word agent) {
  const auto device = std::ranges::find(devices(), agent, &HipDevice::agent);
  if (device == devices_.end()) return std::nullopt;
  if (frequency_ == 0 && succeeds(hsa_system_get_info, system_timestamp_frequency, &frequency_)) {
    sink.note(core::hip_api);
    sink.note(core::ClockDef{clock_, sink.source, "HSA", 1'000'000'000});
    pair_clock();
  }
  if (used_devices_.emplace(agent, device->described.index).second && !device->node)
    sink.note(core::record_of(sink.source, core::with_cached_ceilings(device->described)));
  return device->described.index;
}

std::uint64_t SubmissionWriter::context_of(Word agent) {
  constexpr std::uint64_t first_context = 1000;
  return first_context + device_of(agent).value_or(0);
}

core::Stamp SubmissionWriter::stamp_of(Word ticks) const {
  return core::stamp_since(origin_ns_, nanoseconds_of(ticks, std::max<Word>(frequency_, 1)));
}

void SubmissionWriter::pair_clock() {
  if (frequency_ == 0) return;
  sink.note(core::measure_pair(clock_, [&] {
    Word ticks = 0;
    succeeds(hsa_system_get_info, system_timestamp, &ticks);
    return stamp_of(ticks);
  }));
}

template <class Put>
void SubmissionWriter::put_records(const Submission& submission, Timing timing, Times times,
                                   Put&& put) {
  const std::uint64_t device = device_of(submission.agent).value_or(0);
  const core::Correlation correlation{submission.correlation};
  const core::Stamp start = timing == Timing::kept ? stamp_of(times.start) : core::Stamp{};
  const std::int64_t length = timing == Timing::kept ? raw(stamp_of(times.end)) - raw(start) : 0;
  if (submission.index) {
    put(core::Packet{sink.source, correlation, definitions_.string(submission.name), device,
                     submission.queue, *submission.index, submission.submitted, clock_, start,
                     length, timing});
  }
  if (!submission.config) return;
  core::Operation operation{.correlation = correlation,
                            .start = start,
                            .length = length,
                            .bytes = submission.bytes,
                            .timing = timing};
  const core::QueueDef queue{.device = device,
                             .context = context_of(submission.agent),
                             .stream = submission.queue,
                             .clock = clock_};
  if (definitions_.complete(submission.name, *submission.config, queue, operation)) {
    put(operation);
  } else {
    sink.drop();
  }
}

void SubmissionWriter::write(const Submission& submission, std::optional<Times> times) {
  const bool is_valid = times && times->start != 0 && times->start <= times->end;
  put_records(submission, is_valid ? Timing::kept : Timing::invalid, times.value_or(Times{}),
              [&](const auto& record) { sink.write(record); });
}

std::string SubmissionWriter::pending_records(const Submission& submission) {
  std::string records;
  put_records(submission, Timing::pending, {},
              [&](const auto& record) { core::encode_onto(records, record); });
  return records;
}

void SubmissionWriter::warn(const char* code, const char* message, const char* fix,
                            Severity severity) {
  if (warned_.insert(code).second) sink.diagnose({code, severity, "rocm", message, fix});
}

}  // namespace gpuprof::rocm::hsa
