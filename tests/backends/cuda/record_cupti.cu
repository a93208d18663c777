// Runs a fixed workload under bare CUPTI and prints all that it delivers, for replay_test.cpp.
// One line each: "version N", "name DOMAIN ID NAME", "stream HANDLE ID", "record HEX
// [KERNEL_NAME]", "enter TIME DOMAIN ID CORRELATION CONTEXT FIRST_ARGUMENT SECOND_ARGUMENT", or
// "exit TIME".
#include <cupti.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "cuda_device.cuh"

namespace {

using example::check;

void print_record(CUpti_Activity* record, std::size_t size) {
  const char* name = "";
  if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
    name = reinterpret_cast<CUpti_ActivityKernel5*>(record)->name;
  }
  std::printf("record ");
  for (std::size_t byte = 0; byte < size; ++byte)
    std::printf("%02x", reinterpret_cast<std::uint8_t*>(record)[byte]);
  std::printf("%s%s\n", *name != 0 ? " " : "", name);
}

void CUPTIAPI on_call(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  std::uint64_t time = 0;
  cuptiGetTimestamp(&time);
  if (call.callbackSite == CUPTI_API_EXIT) {
    std::printf("exit %lu\n", time);
    return;
  }
  const char* name = "";
  cuptiGetCallbackName(domain, id, &name);
  // The handles of a call on events and streams are its first arguments.
  const auto is = [&](const char* part) { return std::strstr(name, part) != nullptr; };
  const int handles = is("EventRecord") || is("WaitEvent")                 ? 2
                      : is("EventSync") || is("StreamSync") || is("Query") ? 1
                                                                           : 0;
  std::uint64_t arguments[2] = {};
  if (handles != 0) std::memcpy(arguments, call.functionParams, handles * sizeof(void*));
  std::printf("name %d %u %s\nenter %lu %d %u %u %u %lu %lu\n", domain, id, name, time, domain, id,
              call.correlationId, call.contextUid, arguments[0], arguments[1]);
}

void CUPTIAPI on_request(std::uint8_t** buffer, std::size_t* size, std::size_t* max_records) {
  *size = 1 << 20;
  *buffer = static_cast<std::uint8_t*>(std::calloc(1, *size));
  *max_records = 0;
}

void CUPTIAPI on_return(CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t,
                        std::size_t used) {
  std::vector<std::uint8_t*> starts;
  for (CUpti_Activity* record = nullptr;
       cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;) {
    starts.push_back(reinterpret_cast<std::uint8_t*>(record));
  }
  starts.push_back(buffer + used);
  for (std::size_t index = 0; index + 1 < starts.size(); ++index) {
    print_record(reinterpret_cast<CUpti_Activity*>(starts[index]),
                 starts[index + 1] - starts[index]);
  }
  std::free(buffer);
}

}  // namespace

template <class T>
__global__ void reverse(T* data) {
  __shared__ T tile[64];
  tile[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = tile[63 - threadIdx.x];
}

int main() try {
  const auto device = example::device_array<float>(1024);
  const auto first = example::make_stream();
  const auto second = example::make_stream();
  std::vector<float> pageable(1024);
  float* pinned = nullptr;
  cudaEvent_t event = nullptr;
  check(cudaMallocHost(&pinned, 4096));
  check(cudaEventCreate(&event));
  reverse<<<1, 64>>>(device.get());
  check(cudaDeviceSynchronize());

  std::uint32_t version = 0;
  cuptiGetVersion(&version);
  std::printf("version %u\n", version);
  CUpti_SubscriberHandle subscriber = nullptr;
  cuptiSubscribe(&subscriber, on_call, nullptr);
  cuptiActivityRegisterCallbacks(on_request, on_return);
  for (const auto kind : {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                          CUPTI_ACTIVITY_KIND_MEMSET}) {
    cuptiActivityEnable(kind);
  }
  for (cudaStream_t stream : {first.get(), second.get()}) {
    std::uint32_t id = 0;
    cuptiGetStreamIdEx(nullptr, stream, 0, &id);
    std::printf("stream %lu %u\n", reinterpret_cast<std::uintptr_t>(stream), id);
  }
  for (CUpti_CallbackId id = 1; id < 2048; ++id) {
    cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API, id);
    cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
  }

  check(cudaMemcpy(device.get(), pageable.data(), 4096, cudaMemcpyHostToDevice));
  check(cudaMemsetAsync(device.get(), 0, 1000, first.get()));
  reverse<<<dim3(3, 2), 64, 128, first.get()>>>(device.get());
  check(cudaEventRecord(event, first.get()));
  check(cudaStreamWaitEvent(second.get(), event));
  check(cudaMemcpyAsync(pinned, device.get(), 256, cudaMemcpyDeviceToHost, second.get()));
  check(cudaEventRecord(event, second.get()));
  check(cudaEventSynchronize(event));
  check(cudaStreamSynchronize(first.get()));
  check(cudaDeviceSynchronize());
  const CUptiResult flushed = cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  cuptiUnsubscribe(subscriber);
  return flushed;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
