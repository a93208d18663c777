// CUPTI at its cheapest, with gpuprof's record kinds: zeroed, touched and reused buffers, whose
// records are only counted.
#include <cupti.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <utility>
#include <vector>

namespace {

constexpr std::size_t buffer_size = 1 << 20;
constexpr std::array kinds{CUPTI_ACTIVITY_KIND_RUNTIME,
                           CUPTI_ACTIVITY_KIND_DRIVER,
                           CUPTI_ACTIVITY_KIND_INTERNAL_LAUNCH_API,
                           CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
                           CUPTI_ACTIVITY_KIND_CUDA_EVENT,
                           CUPTI_ACTIVITY_KIND_MEMORY2,
                           CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                           CUPTI_ACTIVITY_KIND_MEMCPY,
                           CUPTI_ACTIVITY_KIND_MEMCPY2,
                           CUPTI_ACTIVITY_KIND_MEMSET};
std::mutex mutex;
std::vector<std::uint8_t*> spare;
int kernels = 0;

void check(CUptiResult result) {
  if (result == CUPTI_SUCCESS) return;
  std::fprintf(stderr, "failed: CUPTI gave error %d\n", result);
  std::exit(1);
}

void CUPTIAPI on_request(std::uint8_t** buffer, std::size_t* size, std::size_t* max_records) {
  const std::lock_guard lock(mutex);
  if (spare.empty()) spare.push_back(new std::uint8_t[buffer_size]());
  *buffer = spare.back();
  spare.pop_back();
  *size = buffer_size;
  *max_records = 0;
}

void CUPTIAPI on_return(CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t,
                        std::size_t used) {
  int found = 0;
  for (CUpti_Activity* record = nullptr;
       cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;) {
    found += record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL ? 1 : 0;
  }
  std::memset(buffer, 0, used);
  const std::lock_guard lock(mutex);
  kernels += found;
  spare.push_back(buffer);
}

void set_up() {
  while (spare.size() < 4) spare.push_back(new std::uint8_t[buffer_size]());
  std::uint8_t yes = 1;
  std::size_t size = sizeof yes;
  check(cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &yes));
  check(cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM));
  check(cuptiActivityRegisterCallbacks(on_request, on_return));
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void start() {
  static std::once_flag once;
  std::call_once(once, set_up);
  for (const auto kind : kinds) {
    const CUptiResult result = cuptiActivityEnable(kind);
    if (kind != CUPTI_ACTIVITY_KIND_CUDA_EVENT) check(result);  // which needs CUPTI 12.9
  }
#if CUPTI_API_VERSION >= 130000
  check(cuptiActivityEnableDriverApi(CUPTI_DRIVER_TRACE_CBID_cuKernelGetName, 0));
#endif
}

/// Returns the number of kernels since the start.
extern "C" [[gnu::visibility("default")]] int stop() {
  for (const auto kind : kinds) cuptiActivityDisable(kind);
  check(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
  const std::lock_guard lock(mutex);
  return std::exchange(kernels, 0);
}
