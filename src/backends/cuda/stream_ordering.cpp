#include "backends/cuda/stream_ordering.hpp"

#include <cupti.h>

#include <bit>

namespace gpuprof::cuda {

core::MaybeCount StreamArgument::id(const Cupti& cupti) const {
  std::uint32_t number = 0;
  const std::uint8_t per_thread = call.function.per_thread_stream ? 1 : 0;
  // The default streams need a context, and a stream of another context may be refused with one.
  const bool is_default =
      handle == nullptr || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
  if (cupti.stream_id(is_default ? call.data.context : nullptr, handle, per_thread, &number) !=
      CUPTI_SUCCESS)
    return std::nullopt;
  return number;
}

bool StreamArgument::executes_work(const Driver& driver) const {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  CUstream named =
      handle == nullptr && call.function.per_thread_stream ? CU_STREAM_PER_THREAD : handle;
  return driver.call("cuStreamIsCapturing", named, &status) == CUDA_SUCCESS &&
         status == CU_STREAM_CAPTURE_STATUS_NONE;
}

void write_ordering(const Callback& call, const Cupti& cupti, const Driver& driver,
                    bool may_be_capturing) {
  const core::Sink sink = call.sink;
  std::uint32_t context = call.data.contextUid;
  const auto id_of = [](CUevent event) { return std::bit_cast<std::uint64_t>(event); };
  // A captured call only adds an edge to its graph.
  const auto is_captured = [&](CUstream stream) {
    return may_be_capturing && !StreamArgument{call, stream}.executes_work(driver);
  };
  const auto write_wait = [&](WaitKind kind, core::MaybeCount stream, core::MaybeCount event) {
    sink.write(core::Wait{sink.source, call.correlation, kind, context, stream, event});
  };
  // The variants of a function, such as cuEventRecordWithFlags, begin with the same parameters.
  switch (call.function.action) {
    case Action::record_event: {
      auto [event, stream] = call.arguments<cuEventRecord_params>();
      if (is_captured(stream)) return;
      sink.write(core::Signal{sink.source, call.correlation, id_of(event), context,
                              StreamArgument{call, stream}.id(cupti)});
      return;
    }
    case Action::record_context_event: {
      struct Parameters {  // in the headers since 12.5
        CUcontext context;
        CUevent event;
      };
      sink.write(core::Signal{
          sink.source, call.correlation, id_of(call.arguments<Parameters>().event), context, {}});
      return;
    }
    case Action::stream_wait_event: {
      const auto& arguments = call.arguments<cuStreamWaitEvent_params>();
      if (is_captured(arguments.hStream)) return;
      return write_wait(WaitKind::stream_for_event,
                        StreamArgument{call, arguments.hStream}.id(cupti), id_of(arguments.hEvent));
    }
    case Action::synchronise_event:
    case Action::query_event:
      return write_wait(WaitKind::host_for_event, {}, id_of(call.arguments<CUevent>()));
    case Action::synchronise_stream:
    case Action::query_stream:
      return write_wait(WaitKind::host_for_stream,
                        StreamArgument{call, call.arguments<CUstream>()}.id(cupti), {});
    case Action::synchronise_context:
      if (!call.is_recorded) return;  // the runtime call around it gives the wait
      // cuCtxSynchronize_v2 takes a context, in which null means the current one.
      if (call.function.has_later_signature && call.arguments<CUcontext>() != nullptr)
        cupti.context_id(call.arguments<CUcontext>(), &context);
      return write_wait(WaitKind::host_for_context, {}, {});
    default: return;
  }
}

}  // namespace gpuprof::cuda
