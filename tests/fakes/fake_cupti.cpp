#include "fakes/fake_cupti.hpp"

#include <cupti_version.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <list>
#include <mutex>
#include <thread>
#include <utility>

namespace {

struct Loan {
  std::uint8_t* memory = nullptr;
  std::size_t size = 0;
  std::size_t used = 0;
  std::set<void*> unfinished;
  bool open = true;
};

struct State {
  fake_cupti::Settings settings;
  CUpti_CallbackFunc on_state = nullptr;
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  std::set<CUpti_ActivityKind> enabled;
  std::map<CUpti_ActivityKind, std::size_t> sizes;
  std::list<Loan> loans;
  std::size_t dropped = 0;
  bool disabled_kernels = false;
  bool system_thread_ids = false;
  bool dirty = false;
  bool shares_buffers = false;
  int calls = 0;
  int finalisations = 0;
  std::set<std::pair<CUpti_CallbackDomain, CUpti_CallbackId>> callbacks;
  std::map<CUstream, std::uint32_t> streams;
  int missed_returns = 0;
  bool intercepts_every_call = false;
};

std::recursive_mutex mutex;
State state;
std::atomic<bool> flushes_block{false};
std::atomic<int> subscriptions{0};

/// The calls that a thread has entered.
struct CallStack {
  int subscription = 0;
  int depth = 0;
  std::uint32_t correlation = 0;
};
thread_local CallStack call_stack;

/// Locked access that counts as a call into the library.
struct Access {
  Access() { ++state.calls; }
  State* operator->() const { return &state; }
  std::lock_guard<std::recursive_mutex> lock{mutex};
};

/// Null unless it is enabled.
CUpti_CallbackFunc callback_for(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  const std::lock_guard lock(mutex);
  return state.callbacks.contains({domain, id}) ? state.on_state : nullptr;
}

void call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (const CUpti_CallbackFunc callback = callback_for(domain, id))
    callback(nullptr, domain, id, data);
}

}  // namespace

namespace fake_cupti {

void reset(const Settings& settings) {
  const Access access;
  state = {settings};
}

std::uint64_t now() {
  return std::chrono::system_clock::now().time_since_epoch().count() +
         Access()->settings.clock_offset_ns;
}

std::set<CUpti_ActivityKind> enabled_kinds() {
  return Access()->enabled;
}
bool disabled_kernels() {
  return Access()->disabled_kernels;
}
bool got_dirty_buffer() {
  return Access()->dirty;
}
int calls_since_subscribe_failed() {
  return Access()->calls - 1;
}
void drop(std::size_t count) {
  Access()->dropped += count;
}

void* emit(const void* record, std::size_t size, bool finished) {
  const Access access;
  const CUpti_ActivityKind kind = static_cast<const CUpti_Activity*>(record)->kind;
  if (!state.enabled.contains(kind)) return nullptr;
  state.sizes[kind] = size;
  if (state.loans.empty() || !state.loans.back().open ||
      state.loans.back().used + size > state.loans.back().size) {
    Loan& fresh = state.loans.emplace_back();
    std::size_t max_records = 0;
    state.request(&fresh.memory, &fresh.size, &max_records);
  }
  Loan& loan = state.loans.back();
  std::uint8_t* place = loan.memory + std::exchange(loan.used, loan.used + size);
  state.dirty |= std::any_of(place, place + size, [](std::uint8_t byte) { return byte != 0; });
  std::memcpy(place, record, size);
  if (kind == CUPTI_ACTIVITY_KIND_INTERNAL_LAUNCH_API && !state.system_thread_ids)
    reinterpret_cast<CUpti_ActivityAPI*>(place)->threadId = 1;
  if (!finished) loan.unfinished.insert(place);
  return place;
}

void finish_kernel(void* record, std::uint64_t start, std::uint64_t end) {
  const Access access;
  static_cast<CUpti_ActivityKernel5*>(record)->start = start;
  static_cast<CUpti_ActivityKernel5*>(record)->end = end;
  for (Loan& loan : state.loans) loan.unfinished.erase(record);
}

void fail_fatally(const char* message) {
  CUpti_StateData data{};
  data.notification.message = message;
  const CUpti_CallbackFunc on_state = Access()->on_state;
  on_state(nullptr, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR, &data);
  reset(Settings(Access()->settings));
}

void exit_holding_lock(int status) {
  const Access access;
  std::quick_exit(status);
}

bool subscribed() {
  return Access()->on_state != nullptr;
}
bool shares_buffers_among_threads() {
  return Access()->shares_buffers;
}
std::size_t buffers_held() {
  return Access()->loans.size();
}
int finalisations() {
  return Access()->finalisations;
}
void block_flushes(bool blocked) {
  flushes_block = blocked;
}

void make_call(const Call& call, const std::function<void()>& inside) {
  const int subscription = subscriptions;
  if (call_stack.subscription != subscription) call_stack = {subscription};
  int result = call.result;
  std::uint64_t kept_word = 0;
  CUpti_CallbackData data{.callbackSite = CUPTI_API_ENTER,
                          .functionParams = call.parameters,
                          .functionReturnValue = &result,
                          .symbolName = call.kernel,
                          .context = std::bit_cast<CUcontext>(call.context),
                          .contextUid = static_cast<std::uint32_t>(call.context),
                          .correlationData = &kept_word,
                          .correlationId = call.correlation};
  const CUpti_CallbackFunc on_entry = callback_for(call.domain, call.id);
  if (on_entry != nullptr) {
    if (call_stack.depth++ == 0) call_stack.correlation = call.correlation;
    data.correlationId = call_stack.correlation;
    on_entry(nullptr, call.domain, call.id, &data);
  }
  inside();
  data.callbackSite = CUPTI_API_EXIT;
  const CUpti_CallbackFunc on_return = callback_for(call.domain, call.id);
  // The runtime also reports the return of a call whose entry it did not.
  if (on_return != nullptr && (on_entry != nullptr || call.domain == CUPTI_CB_DOMAIN_RUNTIME_API))
    on_return(nullptr, call.domain, call.id, &data);
  if (on_entry == nullptr || subscription != subscriptions) return;
  if (on_return != nullptr) {
    --call_stack.depth;
  } else if (subscribed()) {
    ++Access()->missed_returns;
  }
}

std::uint32_t current_correlation() {
  return call_stack.depth > 0 ? call_stack.correlation : 0;
}
bool is_enabled(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  return callback_for(domain, id) != nullptr;
}
int missed_returns() {
  return Access()->missed_returns;
}
bool intercepts_every_call() {
  return Access()->intercepts_every_call;
}
void name_stream(CUstream stream, std::uint32_t id) {
  Access()->streams[stream] = id;
}

void driver_call(CUpti_CallbackId id, const void* parameters, std::uint32_t correlation) {
  static const std::array<void*, 8> zeros{};
  make_call({.id = id,
             .correlation = correlation,
             .parameters = parameters != nullptr ? parameters : zeros.data()});
}

void launch_call(CUpti_CallbackId id, const char* kernel, std::uint32_t correlation,
                 const std::function<void()>& inside, CUresult result, std::uintptr_t context) {
  make_call({CUPTI_CB_DOMAIN_DRIVER_API, id, correlation, nullptr, result, kernel, context},
            inside);
}

void load_module(std::string_view cubin) {
  CUpti_ModuleResourceData module{.cubinSize = cubin.size(), .pCubin = cubin.data()};
  const CUpti_ResourceData data{.resourceDescriptor = &module};
  call_back(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED, &data);
}

void unload_module() {
  const CUpti_ResourceData data{.context = std::bit_cast<CUcontext>(std::uintptr_t{1})};
  call_back(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING, &data);
}

void warn(const char* message) {
  CUpti_StateData data{};
  data.notification.message = message;
  const CUpti_CallbackFunc on_state = Access()->on_state;
  on_state(nullptr, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_WARNING, &data);
}

void end_context() {
  const CUpti_ResourceData data{.context = std::bit_cast<CUcontext>(std::uintptr_t{1})};
  call_back(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, &data);
}

void graph_event(CUpti_CallbackId id, std::uintptr_t node, std::uintptr_t original) {
  CUpti_GraphData graph{.node = std::bit_cast<CUgraphNode>(node),
                        .originalNode = std::bit_cast<CUgraphNode>(original)};
  const CUpti_ResourceData data{.resourceDescriptor = &graph};
  call_back(CUPTI_CB_DOMAIN_RESOURCE, id, &data);
}

}  // namespace fake_cupti

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

CUptiResult cuptiGetVersion(std::uint32_t* version) {
  *version = Access()->settings.version;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult, const char** text) {
  *text = "CUPTI_ERROR_MADE_UP";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(std::uint64_t* time) {
  *time = fake_cupti::now();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, std::uint32_t id, const char** name) {
  const Access access;
  const auto found = state.settings.call_names.find({domain, id});
  if (found == state.settings.call_names.end()) return CUPTI_ERROR_INVALID_PARAMETER;
  *name = found->second.c_str();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc callback, void*) {
  const Access access;
  state.calls = 0;
  ++subscriptions;
  if (state.on_state != nullptr) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  if (state.settings.subscribe_result == CUPTI_SUCCESS) state.on_state = callback;
  return state.settings.subscribe_result;
}

#if CUPTI_API_VERSION >= 130000
CUptiResult cuptiSubscribe_v2(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback,
                              void* data, CUpti_SubscriberParams* parameters) {
  Access()->settings.other_subscriber.copy(parameters->oldSubscriberName,
                                           parameters->oldSubscriberSize);
  return cuptiSubscribe(handle, callback, data);
}
#endif

CUptiResult cuptiGetContextId(CUcontext context, std::uint32_t* id) {
  *id = static_cast<std::uint32_t>(std::bit_cast<std::uintptr_t>(context));
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetStreamIdEx(CUcontext context, CUstream stream, std::uint8_t per_thread,
                               std::uint32_t* id) {
  const Access access;
  if (stream == nullptr) stream = per_thread != 0 ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
  const bool is_default = stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
  if (is_default && context == nullptr) return CUPTI_ERROR_INVALID_STREAM;
  *id = state.streams.contains(stream) ? state.streams[stream]
        : !is_default ? static_cast<std::uint32_t>(std::bit_cast<std::uintptr_t>(stream))
        : stream == CU_STREAM_LEGACY ? 7
                                     : 15;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle) {
  Access()->on_state = nullptr;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(std::uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain domain) {
  Access()->intercepts_every_call |=
      domain == CUPTI_CB_DOMAIN_RUNTIME_API || domain == CUPTI_CB_DOMAIN_DRIVER_API;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(std::uint32_t on, CUpti_SubscriberHandle,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  const Access access;
  state.callbacks.erase({domain, id});
  if (on != 0) state.callbacks.emplace(domain, id);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, std::uint64_t* id) {
  *id = std::bit_cast<std::uintptr_t>(node);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig*,
                                                       std::uint32_t) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnableAndDump(CUpti_ActivityKind kind) {
  const Access access;
  state.enabled.insert(kind);
  const CUpti_ActivityContext context{kind};
  const int count =
      kind == CUPTI_ACTIVITY_KIND_CONTEXT ? state.settings.contexts : state.settings.green_contexts;
  for (int n = 0; n < count; ++n) fake_cupti::emit(&context, sizeof context);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiFinalize() {
  const Access access;
  state = {.settings = state.settings, .finalisations = state.finalisations + 1};
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attr, std::size_t*, void* value) {
  const Access access;
  // It counts only ahead of the callbacks.
  if (attr == 9 && state.request == nullptr)
    state.shares_buffers = *static_cast<const std::uint8_t*>(value) == 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type) {
  Access()->system_thread_ids = type == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  const Access access;
  state.request = request;
  state.complete = complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  const Access access;
  if (kind == state.settings.refused_kind) return CUPTI_ERROR_NOT_COMPATIBLE;
  state.intercepts_every_call |=
      kind == CUPTI_ACTIVITY_KIND_RUNTIME || kind == CUPTI_ACTIVITY_KIND_DRIVER ||
      kind == CUPTI_ACTIVITY_KIND_SYNCHRONIZATION || kind == CUPTI_ACTIVITY_KIND_CUDA_EVENT;
  state.enabled.insert(kind);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  const Access access;
  state.disabled_kernels |= kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  state.enabled.erase(kind);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(std::uint32_t flags) {
  while (flushes_block) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  std::list<Loan> ready;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  {
    const Access access;
    complete = state.complete;
    bool held_back = false;
    for (auto loan = state.loans.begin(); loan != state.loans.end();) {
      if (loan->unfinished.empty() || state.settings.flush_closes_unfinished) loan->open = false;
      held_back =
          held_back || (!loan->unfinished.empty() && flags != CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
      held_back ? void(++loan) : ready.splice(ready.end(), state.loans, loan++);
    }
  }
  // The real library delivers on a thread of its own, and waits for it.
  for (const Loan& loan : ready)
    std::thread(complete, nullptr, 0, loan.memory, loan.size, loan.used).join();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t used,
                                       CUpti_Activity** record) {
  std::uint8_t* next = *record == nullptr ? buffer
                                          : reinterpret_cast<std::uint8_t*>(*record) +
                                                Access()->sizes.at((*record)->kind);
  if (next >= buffer + used) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, std::uint32_t, std::size_t* dropped) {
  *dropped = std::exchange(Access()->dropped, 0);
  return CUPTI_SUCCESS;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
