// One packet or copy on its way through HSA, and the records that it becomes.
#pragma once

#include <set>

#include "backends/rocm/hip_library.hpp"
#include "backends/rocm/hsa/api_table.hpp"
#include "core/record/definitions.hpp"

namespace gpuprof::rocm::hsa {

struct Submission {
  std::uint64_t correlation = 0;
  core::Stamp submitted{};
  Word agent = 0;
  std::uint64_t queue = 0;             // counted from 1; each device's copies have a number too
  std::optional<std::uint64_t> index;  // of a packet in its queue; a copy has none
  std::string name;
  bool is_work = false;  // a kernel or a copy, for which a stop waits
  /// Set for work that no other API's records cover.
  std::optional<core::LaunchConfigDef> config;
  core::MaybeCount bytes;
};

/// Writes one window's submissions. The runtime must be running.
class SubmissionWriter {
 public:
  SubmissionWriter(core::Sink output, core::ClockId clock, std::uint64_t origin_ns, bool has_hip)
      : sink(output),
        clock_(clock),
        origin_ns_(origin_ns),
        has_hip_(has_hip),
        definitions_(output) {}

  /// HIP's devices if it has started, followed by the other GPUs. Those keep their numbers.
  const std::vector<HipDevice>& devices();
  /// Empty if the agent is no GPU. Declares the device and the clock on first use.
  std::optional<std::uint64_t> device_of(Word agent);
  /// A runtime that starts again has other agents.
  void forget_devices() { devices_.clear(); }
  /// Work without HIP has contexts of its own, so that its queues are not taken for HIP's streams.
  std::uint64_t context_of(Word agent);

  /// Work that failed, or whose times are unknown, has no `times`.
  void write(const Submission& submission, std::optional<Times> times);
  std::string pending_records(const Submission& submission);

  /// Does nothing before the first use of a device.
  void pair_clock();
  /// Writes each code's diagnostic once.
  void warn(const char* code, const char* message, const char* fix,
            Severity severity = Severity::warning);

  const core::Sink sink;

 private:
  template <class Put>
  void put_records(const Submission& submission, Timing timing, Times times, Put&& put);
  core::Stamp stamp_of(Word ticks) const;

  core::ClockId clock_;
  std::uint64_t origin_ns_;
  bool has_hip_;
  core::Definitions definitions_;
  std::vector<HipDevice> devices_;
  std::size_t hip_devices_ = 0;
  std::set<std::pair<Word, std::uint64_t>> used_devices_;  // agents and their numbers
  Word frequency_ = 0;
  std::set<std::string_view> warned_;
};

}  // namespace gpuprof::rocm::hsa
