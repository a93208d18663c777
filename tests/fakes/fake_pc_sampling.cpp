#include "fakes/fake_pc_sampling.hpp"

#include <cupti_pcsampling.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "fakes/fake_cupti.hpp"

namespace {

// A reason's index is its place here plus 10, as the real ones are not consecutive from 0.
constexpr std::array<std::string_view, 5> reason_names{
    "smsp__pcsamp_sample_count", "smsp__pcsamp_warps_issue_stalled_long_scoreboard",
    "smsp__pcsamp_warps_issue_stalled_long_scoreboard_not_issued",
    "smsp__pcsamp_warps_issue_stalled_selected", "smsp__pcsamp_samples_data_dropped"};

struct Sample {
  std::uint64_t crc;
  const char* function;
  std::uint64_t offset;
  std::string reason;
  std::uint32_t samples;
};

struct Context {
  bool started = false;
  bool overflowed = false;
  std::vector<std::uint32_t> reasons;
  CUpti_PCSamplingData* configured = nullptr;
  std::deque<Sample> samples;
};

struct State {
  std::string file;
  CUptiResult enabling = CUPTI_SUCCESS;
  std::map<CUcontext, Context> contexts;
  bool holds_back = false;
  std::uint64_t dropped = 0;
  std::uint64_t unknown = 0;
  std::uint32_t period = 0;
};

std::mutex mutex;
State state;

template <class Params, class Step>
CUptiResult in_context(const Params* params, Step&& step) {
  const std::lock_guard lock(mutex);
  if (params->size < 3 * sizeof(void*) || params->size > sizeof(Params))
    return CUPTI_ERROR_INVALID_PARAMETER;
  const auto found = state.contexts.find(params->ctx);
  return found != state.contexts.end() ? step(found->second) : CUPTI_ERROR_INVALID_OPERATION;
}

CUptiResult if_in_order(bool is_in_order) {
  return is_in_order ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_OPERATION;
}

/// Each sample counts under every chosen reason that includes it, as in the real one.
void deliver(Context& context, CUpti_PCSamplingData& data, std::size_t most) {
  for (data.totalNumPcs = 0; data.totalNumPcs < most && !context.samples.empty();
       context.samples.pop_front()) {
    const Sample& sample = context.samples.front();
    CUpti_PCSamplingPCData& counter = data.pPcData[data.totalNumPcs++];
    counter.cubinCrc = sample.crc;
    counter.pcOffset = sample.offset;
    counter.functionName = const_cast<char*>(sample.function);  // NOLINT(*-const-cast)
    counter.stallReasonCount = 0;
    for (const std::uint32_t index : context.reasons) {
      if (index == 10 || reason_names.at(index - 10).find(sample.reason) != std::string_view::npos)
        counter.stallReason[counter.stallReasonCount++] = {index, sample.samples};
    }
  }
  data.remainingNumPcs = context.samples.size();
  data.nonUsrKernelsTotalSamples = std::exchange(state.unknown, 0);
  data.droppedSamples = std::exchange(state.dropped, 0);
}

}  // namespace

namespace fake_pc_sampling {

void reset(const std::string& file, CUptiResult result) {
  const std::lock_guard lock(mutex);
  state = {file, result};
}

void add(std::uint64_t crc, const char* function, std::uint64_t offset, const std::string& reason,
         std::uint32_t samples, std::uintptr_t context) {
  const std::lock_guard lock(mutex);
  const auto found = state.contexts.find(std::bit_cast<CUcontext>(context));
  if (found != state.contexts.end() && found->second.started)
    found->second.samples.push_back({crc, function, offset, reason, samples});
}

void hold_back() {
  const std::lock_guard lock(mutex);
  state.holds_back = true;
}

void drop(std::uint64_t samples) {
  const std::lock_guard lock(mutex);
  state.dropped += samples;
}

void add_in_unknown_code(std::uint64_t samples) {
  const std::lock_guard lock(mutex);
  state.unknown += samples;
}

void overflow() {
  const std::lock_guard lock(mutex);
  for (auto& [handle, context] : state.contexts) context.overflowed = true;
}

int enabled_contexts() {
  const std::lock_guard lock(mutex);
  return static_cast<int>(state.contexts.size());
}

std::uint32_t period() {
  const std::lock_guard lock(mutex);
  return state.period;
}

}  // namespace fake_pc_sampling

CUptiResult cuptiPCSamplingEnable(CUpti_PCSamplingEnableParams* params) {
  // The real one accepts this order, and then refuses to trace kernels.
  if (!fake_cupti::enabled_kinds().contains(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL))
    return CUPTI_ERROR_NOT_COMPATIBLE;
  const std::lock_guard lock(mutex);
  return state.enabling != CUPTI_SUCCESS
             ? state.enabling
             : if_in_order(state.contexts.try_emplace(params->ctx).second);
}

CUptiResult cuptiPCSamplingDisable(CUpti_PCSamplingDisableParams* params) {
  return in_context(params, [&](Context& context) {
    if (context.configured != nullptr && !context.overflowed)
      deliver(context, *context.configured, context.configured->collectNumPcs);
    state.contexts.erase(params->ctx);
    return CUPTI_SUCCESS;
  });
}

CUptiResult cuptiPCSamplingGetNumStallReasons(CUpti_PCSamplingGetNumStallReasonsParams* params) {
  return in_context(params, [&](Context&) {
    *params->numStallReasons = reason_names.size();
    return CUPTI_SUCCESS;
  });
}

CUptiResult cuptiPCSamplingGetStallReasons(CUpti_PCSamplingGetStallReasonsParams* params) {
  return in_context(params, [&](Context&) {
    for (std::uint32_t index = 0; index < params->numStallReasons; ++index) {
      params->stallReasonIndex[index] = index + 10;
      params->stallReasons[index][reason_names.at(index).copy(params->stallReasons[index], 127)] =
          0;
    }
    return CUPTI_SUCCESS;
  });
}

CUptiResult cuptiPCSamplingSetConfigurationAttribute(
    CUpti_PCSamplingConfigurationInfoParams* params) {
  return in_context(params, [&](Context& context) {
    for (const auto& [type, status, data] :
         std::span(params->pPCSamplingConfigurationInfo, params->numAttributes)) {
      if (type == CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_STALL_REASON)
        context.reasons.assign(
            data.stallReasonData.pStallReasonIndex,
            data.stallReasonData.pStallReasonIndex + data.stallReasonData.stallReasonCount);
      if (type == CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER)
        context.configured =
            static_cast<CUpti_PCSamplingData*>(data.samplingDataBufferData.samplingDataBuffer);
      if (type == CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD)
        state.period = data.samplingPeriodData.samplingPeriod;
    }
    return if_in_order(!context.started);
  });
}

CUptiResult cuptiPCSamplingStart(CUpti_PCSamplingStartParams* params) {
  return in_context(params, [](Context& context) {
    return if_in_order(context.configured != nullptr && !std::exchange(context.started, true));
  });
}

CUptiResult cuptiPCSamplingStop(CUpti_PCSamplingStopParams* params) {
  return in_context(
      params, [](Context& context) { return if_in_order(std::exchange(context.started, false)); });
}

CUptiResult cuptiPCSamplingGetData(CUpti_PCSamplingGetDataParams* params) {
  return in_context(params, [&](Context& context) {
    if (context.overflowed) return CUPTI_ERROR_OUT_OF_MEMORY;
    auto& data = *static_cast<CUpti_PCSamplingData*>(params->pcSamplingData);
    // Two at a time, so that a client has to ask again.
    if (!state.holds_back) deliver(context, data, std::min<std::size_t>(data.collectNumPcs, 2));
    return CUPTI_SUCCESS;
  });
}

CUptiResult cuptiGetCubinCrc(CUpti_GetCubinCrcParams* params) {
  params->cubinCrc = params->cubinSize;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetSassToSourceCorrelation(CUpti_GetSassToSourceCorrelationParams* params) {
  if (*params->functionName == '\0') return CUPTI_ERROR_INVALID_PARAMETER;
  const std::lock_guard lock(mutex);
  params->lineNumber = static_cast<std::uint32_t>(params->pcOffset / 32 + 1);
  params->fileName = strdup(state.file.c_str());
  params->dirName = strdup("/elsewhere");
  return CUPTI_SUCCESS;
}
