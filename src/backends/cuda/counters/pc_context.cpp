#include "backends/cuda/counters/pc_context.hpp"

#include <array>
#include <utility>

/// The arguments after the struct's name are its designated inputs, after the context.
#define PC_SAMPLING_CALL(function, Name, ...)     \
  api_.call<decltype(cuptiPCSampling##function)>( \
      "cuptiPCSampling" #function,                \
      CUpti_PCSampling##Name##Params{             \
          .size = CUpti_PCSampling##Name##ParamsSize, .ctx = context_, __VA_ARGS__})

namespace gpuprof::cuda {

void SampledContext::DataBuffer::allocate(std::size_t reason_count) {
  constexpr std::size_t capacity = 8192;
  reasons.assign(capacity * reason_count, {});
  counters.assign(capacity, {.size = sizeof(CUpti_PCSamplingPCData)});
  for (std::size_t index = 0; index < capacity; ++index)
    counters[index].stallReason = &reasons[index * reason_count];
  data = {.size = sizeof data, .collectNumPcs = capacity, .pPcData = counters.data()};
}

std::vector<std::uint32_t> SampledContext::list_stall_reasons() {
  std::size_t count = 0;
  PC_SAMPLING_CALL(GetNumStallReasons, GetNumStallReasons, .numStallReasons = &count);
  std::vector<std::uint32_t> indices(count);
  std::vector<std::array<char, CUPTI_STALL_REASON_STRING_SIZE + 1>> names(count);
  std::vector<char*> pointers;
  pointers.reserve(count);
  for (auto& name : names) pointers.push_back(name.data());
  PC_SAMPLING_CALL(GetStallReasons, GetStallReasons, .numStallReasons = count,
                   .stallReasonIndex = indices.data(), .stallReasons = pointers.data());
  // The list also has totals, and for each reason the part of it in which nothing was issued.
  constexpr std::string_view prefix = "smsp__pcsamp_warps_issue_stalled_";
  std::vector<std::uint32_t> chosen;
  for (std::size_t index = 0; index < count; ++index) {
    const std::string_view name = pointers[index];
    if (!name.starts_with(prefix) || name.ends_with("_not_issued")) continue;
    stall_names_[indices[index]] = name.substr(prefix.size());
    chosen.push_back(indices[index]);
  }
  if (chosen.empty())
    throw CounterError("CUPTI lists no stall reason that gpuprof knows", "Use a newer gpuprof.");
  return chosen;
}

void SampledContext::start() {
  PC_SAMPLING_CALL(Enable, Enable, );
  is_enabled_ = true;
  std::vector<std::uint32_t> reasons = list_stall_reasons();
  configured_.allocate(reasons.size());
  output_.allocate(reasons.size());

  using Attribute = CUpti_PCSamplingConfigurationInfo;
  std::array attributes{
      Attribute{.attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_STALL_REASON,
                .attributeData = {.stallReasonData = {reasons.size(), reasons.data()}}},
      Attribute{.attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER,
                .attributeData = {.samplingDataBufferData = {&configured_.data}}},
      Attribute{
          .attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_COLLECTION_MODE,
          .attributeData = {.collectionModeData = {CUPTI_PC_SAMPLING_COLLECTION_MODE_CONTINUOUS}}},
      Attribute{
          .attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_ENABLE_START_STOP_CONTROL,
          .attributeData = {.enableStartStopControlData = {1}}},
      Attribute{.attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD,
                .attributeData = {.samplingPeriodData = {period_}}}};
  PC_SAMPLING_CALL(SetConfigurationAttribute, ConfigurationInfo, .numAttributes = attributes.size(),
                   .pPCSamplingConfigurationInfo = attributes.data());
  for (const Attribute& attribute : attributes) {
    if (attribute.attributeStatus != CUPTI_SUCCESS) {
      throw CounterError(
          "CUPTI refused the setting of attribute " + std::to_string(attribute.attributeType),
          "Try another Options::counters.pc_sampling_period.");
    }
  }
  PC_SAMPLING_CALL(Start, Start, );
  precede_profiler_at_exit();
}

void SampledContext::take(DataBuffer& buffer, CollectedSamples& into) const {
  CUpti_PCSamplingData& data = buffer.data;
  for (std::size_t index = 0; index < std::min(data.totalNumPcs, buffer.counters.size()); ++index) {
    const CUpti_PCSamplingPCData& counter = buffer.counters[index];
    // The name is never freed here, because CUPTI shares it with activity records.
    auto& by_reason =
        into.counts[{counter.cubinCrc, counter.functionName != nullptr ? counter.functionName : "?",
                     counter.pcOffset}];
    for (std::size_t place = 0; place < counter.stallReasonCount; ++place) {
      const CUpti_PCSamplingStallReason reason = counter.stallReason[place];
      const auto name = stall_names_.find(std::uint32_t{reason.pcSamplingStallReasonIndex});
      if (name == stall_names_.end() || reason.samples == 0) continue;
      by_reason[name->second] += reason.samples;
      into.kept += reason.samples;
    }
  }
  into.dropped += data.droppedSamples;
  into.unattributed += data.nonUsrKernelsTotalSamples;
  data.totalNumPcs = 0;
  data.droppedSamples = data.nonUsrKernelsTotalSamples = 0;
}

bool SampledContext::drain(CollectedSamples& into) {
  // The bound keeps a device that produces samples as fast as they are taken from holding us here.
  for (int round = 0; round < 256; ++round) {
    output_.data.remainingNumPcs = 0;
    output_.data.hardwareBufferFull = 0;
    try {
      PC_SAMPLING_CALL(GetData, GetData, .pcSamplingData = &output_.data);
    } catch (const CounterError& error) {
      if (error.result != CUPTI_ERROR_OUT_OF_MEMORY) throw;
      output_.data.hardwareBufferFull = 1;
    }
    const bool is_empty = output_.data.totalNumPcs == 0 && output_.data.remainingNumPcs == 0;
    take(output_, into);
    if (output_.data.hardwareBufferFull != 0) {
      into.has_overflowed = true;
      return false;
    }
    if (is_empty) break;
  }
  return true;
}

void SampledContext::collect(CollectedSamples& into) {
  if (!is_enabled_ || drain(into)) return;
  // After an overflow, CUPTI delivers nothing more until sampling is enabled anew.
  disable();
  start();
}

void SampledContext::finish(CollectedSamples& into) {
  if (!is_enabled_) return;
  PC_SAMPLING_CALL(Stop, Stop, );
  drain(into);
  disable();
  take(configured_, into);
}

void SampledContext::disable() noexcept {
  try {
    if (std::exchange(is_enabled_, false)) PC_SAMPLING_CALL(Disable, Disable, );
  } catch (const std::exception&) {
    // The next window's diagnostic then says that the hardware is busy.
  }
}

}  // namespace gpuprof::cuda
