#pragma once

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_version.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "base/shared_library.hpp"

namespace gpuprof::cuda {

/// What cuptiGetVersion returns for the releases at which behaviour changes.
namespace cupti_version {
inline constexpr std::uint32_t v12_2 = 19;
inline constexpr std::uint32_t v12_5 = 23;
inline constexpr std::uint32_t v12_6 = 24;
inline constexpr std::uint32_t v12_8 = 26;
inline constexpr std::uint32_t v12_9 = 27;
inline constexpr std::uint32_t v13_0 = 130000;
inline constexpr std::uint32_t v13_0_update_1 = 130001;
inline constexpr std::uint32_t v13_2 = 130200;
inline constexpr std::uint32_t v14_0 = 140000;
}  // namespace cupti_version

/// libcupti, loaded at run time.
struct Cupti {
  /// Prefers a copy that the process has already, then the one that suits its CUDA and its GPUs.
  /// Without a driver, `driver_major` is 0.
  explicit Cupti(int driver_major);

  std::string describe(CUptiResult result) const;
  std::string version_text() const;
  CUptiResult set_flag(CUpti_ActivityAttribute attribute, bool on) const;
  /// After a subscription was refused, the name of the tool that has it; empty if not known.
  std::string other_subscriber() const;

  std::string error;  // why it cannot be used; empty if it can
  std::string path;
  std::uint32_t version = 0;
  SharedLibrary library;

// NOLINTNEXTLINE(bugprone-macro-parentheses): `member` is the name being declared
#define GPUPROF_CUPTI_FUNCTION(member, name) decltype(&name) member = need<decltype(name)>(#name)
  GPUPROF_CUPTI_FUNCTION(get_version, cuptiGetVersion);
  GPUPROF_CUPTI_FUNCTION(result_string, cuptiGetResultString);
  GPUPROF_CUPTI_FUNCTION(timestamp, cuptiGetTimestamp);
  GPUPROF_CUPTI_FUNCTION(callback_name, cuptiGetCallbackName);
  GPUPROF_CUPTI_FUNCTION(subscribe, cuptiSubscribe);
  GPUPROF_CUPTI_FUNCTION(unsubscribe, cuptiUnsubscribe);
  GPUPROF_CUPTI_FUNCTION(enable_domain, cuptiEnableDomain);
  GPUPROF_CUPTI_FUNCTION(set_thread_id_type, cuptiSetThreadIdType);
  GPUPROF_CUPTI_FUNCTION(set_attribute, cuptiActivitySetAttribute);
  GPUPROF_CUPTI_FUNCTION(register_buffers, cuptiActivityRegisterCallbacks);
  GPUPROF_CUPTI_FUNCTION(enable, cuptiActivityEnable);
  GPUPROF_CUPTI_FUNCTION(disable, cuptiActivityDisable);
  GPUPROF_CUPTI_FUNCTION(flush, cuptiActivityFlushAll);
  GPUPROF_CUPTI_FUNCTION(next_record, cuptiActivityGetNextRecord);
  GPUPROF_CUPTI_FUNCTION(dropped_records, cuptiActivityGetNumDroppedRecords);
  GPUPROF_CUPTI_FUNCTION(enable_callback, cuptiEnableCallback);
  GPUPROF_CUPTI_FUNCTION(enable_and_dump, cuptiActivityEnableAndDump);
  GPUPROF_CUPTI_FUNCTION(configure_migrations, cuptiActivityConfigureUnifiedMemoryCounter);
  GPUPROF_CUPTI_FUNCTION(graph_node_id, cuptiGetGraphNodeId);
  GPUPROF_CUPTI_FUNCTION(stream_id, cuptiGetStreamIdEx);
  GPUPROF_CUPTI_FUNCTION(context_id, cuptiGetContextId);
  GPUPROF_CUPTI_FUNCTION(finalize, cuptiFinalize);
#undef GPUPROF_CUPTI_FUNCTION

 private:
  template <class Function>
  Function* need(const char* symbol) {
    Function* function = nullptr;
    if (!library.bind(function, symbol) && error.empty())
      error = std::string("the library lacks ") + symbol;
    return function;
  }
};

/// Whether the machine's NVIDIA GPUs are all older than Turing, which CUPTI 13 needs. It does not
/// initialise CUDA.
bool has_only_gpus_before_turing(const std::string& listing = "/sys/bus/pci/drivers/nvidia");

/// Kinds of activity that the headers of older toolkits lack.
inline constexpr auto decompression_kind = static_cast<CUpti_ActivityKind>(54);    // 12.8
inline constexpr auto graph_host_node_kind = static_cast<CUpti_ActivityKind>(56);  // 13.2
inline constexpr auto green_context_kind = static_cast<CUpti_ActivityKind>(59);    // 13.2

}  // namespace gpuprof::cuda
