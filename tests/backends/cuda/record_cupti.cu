// Runs a fixed workload under bare CUPTI and prints every record as it came, for replay_test.cpp.
// One line each: "version N", "name DOMAIN ID NAME", or "record HEX [KERNEL_NAME]".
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
  } else if (record->kind == CUPTI_ACTIVITY_KIND_RUNTIME ||
             record->kind == CUPTI_ACTIVITY_KIND_DRIVER) {
    const auto domain = record->kind == CUPTI_ACTIVITY_KIND_RUNTIME ? CUPTI_CB_DOMAIN_RUNTIME_API
                                                                    : CUPTI_CB_DOMAIN_DRIVER_API;
    const CUpti_CallbackId id = reinterpret_cast<CUpti_ActivityAPI*>(record)->cbid;
    const char* call = "";
    cuptiGetCallbackName(domain, id, &call);
    std::printf("name %d %u %s\n", domain, id, call);
  }
  std::printf("record ");
  for (std::size_t byte = 0; byte < size; ++byte)
    std::printf("%02x", reinterpret_cast<std::uint8_t*>(record)[byte]);
  std::printf("%s%s\n", *name != 0 ? " " : "", name);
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
  cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
  cuptiActivityRegisterCallbacks(on_request, on_return);
  for (const auto kind : {CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_ACTIVITY_KIND_DRIVER,
                          CUPTI_ACTIVITY_KIND_SYNCHRONIZATION, CUPTI_ACTIVITY_KIND_CUDA_EVENT,
                          CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                          CUPTI_ACTIVITY_KIND_MEMSET}) {
    cuptiActivityEnable(kind);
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
  return cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
