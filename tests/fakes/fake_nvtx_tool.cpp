// A stand-in for Nsight's end of NVTX, which writes down what it is told.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <string>

namespace {

std::string log;
nvtxRangeId_t last_range = 0;

nvtxRangeId_t start(const char* name) {
  log.append("[").append(std::to_string(++last_range)).append(" ").append(name);
  return last_range;
}

}  // namespace

extern "C" const char* fake_tool_log() {
  return log.c_str();
}

extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_export) {
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(get_export(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  if (callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size) == 0 ||
      size != NVTX_CBID_CORE_SIZE)
    return 0;
  const auto set = [&](NvtxCallbackIdCore call, auto* function) {
    *table[call] = reinterpret_cast<NvtxFunctionPointer>(function);
  };
  set(
      NVTX_CBID_CORE_RangePushA, +[](const char* name) { return log.append("(").append(name), 0; });
  set(
      NVTX_CBID_CORE_RangePop, +[] { return log.append(")"), 0; });
  set(NVTX_CBID_CORE_RangeStartA, start);
  set(
      NVTX_CBID_CORE_RangeStartEx,
      +[](const nvtxEventAttributes_t* event) { return start(event->message.ascii); });
  set(
      NVTX_CBID_CORE_RangeEnd,
      +[](nvtxRangeId_t range) { log.append(std::to_string(range)).append("]"); });
  return 1;
}
