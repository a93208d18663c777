// CUPTI's activity API at its cheapest, with records of all that gpuprof reports: zeroed, touched
// and reused buffers, whose records are only counted. BARE_CUPTI lists changes to that, to show
// what each part costs.
#include <cupti.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace {

bool asked(const std::string& change) {
  const char* changes = std::getenv("BARE_CUPTI");
  return changes != nullptr &&
         (',' + std::string(changes) + ',').find(',' + change + ',') != std::string::npos;
}

std::vector<CUpti_ActivityKind> chosen_kinds() {
  std::vector<CUpti_ActivityKind> chosen;
  const auto add = [&](const std::string& name, std::initializer_list<CUpti_ActivityKind> group) {
    if (!asked("no_" + name) && !asked("only_kernels")) chosen.insert(chosen.end(), group);
  };
  add("runtime", {CUPTI_ACTIVITY_KIND_RUNTIME});
  add("driver", {CUPTI_ACTIVITY_KIND_DRIVER});
  add("internal", {CUPTI_ACTIVITY_KIND_INTERNAL_LAUNCH_API});
  add("waits", {CUPTI_ACTIVITY_KIND_SYNCHRONIZATION, CUPTI_ACTIVITY_KIND_CUDA_EVENT});
  add("memory", {CUPTI_ACTIVITY_KIND_MEMORY2});
  chosen.push_back(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  add("copies", {CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET});
  std::error_code unlisted;
  const std::filesystem::directory_iterator gpus("/proc/driver/nvidia/gpus", unlisted);
  if (asked("peer_copies") || std::distance(gpus, {}) != 1)
    add("copies", {CUPTI_ACTIVITY_KIND_MEMCPY2});
  return chosen;
}

const std::size_t buffer_size = asked("small_buffers")   ? 64 << 10
                                : asked("large_buffers") ? 16 << 20
                                                         : 1 << 20;
const std::vector<CUpti_ActivityKind> kinds = chosen_kinds();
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

template <class Value>
void set(CUpti_ActivityAttribute attribute, Value value) {
  std::size_t size = sizeof value;
  check(cuptiActivitySetAttribute(attribute, &size, &value));
}

void set_up() {
  while (spare.size() < 4) spare.push_back(new std::uint8_t[buffer_size]());
  set<std::uint8_t>(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, 1);

#if CUPTI_API_VERSION >= 130000
  if (asked("shared")) set<std::uint8_t>(CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER, 0);
#endif
  check(cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM));
  check(cuptiActivityRegisterCallbacks(on_request, on_return));
}

}  // namespace

/// Before there is a context, which allocates the first device buffers.
extern "C" [[gnu::visibility("default")]] void configure() {
  if (asked("pinned")) set<std::uint8_t>(CUPTI_ACTIVITY_ATTR_MEM_ALLOCATION_TYPE_HOST_PINNED, 1);
  if (asked("large_device_buffers"))
    set<std::size_t>(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE, 32 << 20);
}

extern "C" [[gnu::visibility("default")]] void start() {
  static std::once_flag once;
  std::call_once(once, set_up);
  for (const auto kind : kinds) {
    const CUptiResult result = cuptiActivityEnable(kind);
    if (kind != CUPTI_ACTIVITY_KIND_CUDA_EVENT) check(result);  // which needs CUPTI 12.9
  }
#if CUPTI_API_VERSION >= 130000
  if (!asked("no_driver") && !asked("only_kernels"))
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
