#pragma once

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_version.h>

#include <cstdint>
#include <string>

#include "base/shared_library.hpp"

namespace gpuprof::cuda {

/// What cuptiGetVersion returns for the releases at which behaviour changes.
namespace cupti_version {
inline constexpr std::uint32_t v12_0 = 19;
inline constexpr std::uint32_t v12_5 = 23;
inline constexpr std::uint32_t v12_6 = 24;
inline constexpr std::uint32_t v12_8 = 26;
inline constexpr std::uint32_t v12_9 = 27;
inline constexpr std::uint32_t v13_0 = 130000;
inline constexpr std::uint32_t v13_0_update_1 = 130001;
inline constexpr std::uint32_t v14_0 = 140000;
}  // namespace cupti_version

/// libcupti, loaded at run time.
struct Cupti {
  /// Prefers a copy that the process has already, then the one that suits its CUDA.
  explicit Cupti(int driver_major);

  std::string describe(CUptiResult result) const;
  std::string version_text() const;

  std::string error;  // why it cannot be used; empty if it can
  std::string path;
  std::uint32_t version = 0;
  SharedLibrary library;

  decltype(&cuptiGetResultString) result_string = nullptr;
  decltype(&cuptiGetTimestamp) timestamp = nullptr;
  decltype(&cuptiGetCallbackName) callback_name = nullptr;
  decltype(&cuptiSubscribe) subscribe = nullptr;
  decltype(&cuptiUnsubscribe) unsubscribe = nullptr;
  decltype(&cuptiEnableDomain) enable_domain = nullptr;
  decltype(&cuptiSetThreadIdType) set_thread_id_type = nullptr;
  decltype(&cuptiActivitySetAttribute) set_attribute = nullptr;
  decltype(&cuptiActivityRegisterCallbacks) register_buffers = nullptr;
  decltype(&cuptiActivityEnable) enable = nullptr;
  decltype(&cuptiActivityDisable) disable = nullptr;
  decltype(&cuptiActivityFlushAll) flush = nullptr;
  decltype(&cuptiActivityGetNextRecord) next_record = nullptr;
  decltype(&cuptiActivityGetNumDroppedRecords) dropped_records = nullptr;

  decltype(&cuptiEnableCallback) enable_callback = nullptr;
  decltype(&cuptiActivityEnableAndDump) enable_and_dump = nullptr;
  decltype(&cuptiActivityConfigureUnifiedMemoryCounter) configure_migrations = nullptr;
  decltype(&cuptiGetGraphNodeId) graph_node_id = nullptr;
  decltype(&cuptiFinalize) finalize = nullptr;

  // Null in early releases of CUDA 12, whose headers also lack them.
  CUptiResult (*enable_driver_call)(CUpti_CallbackId, std::uint8_t) = nullptr;
  CUptiResult (*enable_all_sync_records)(std::uint8_t) = nullptr;
};

}  // namespace gpuprof::cuda
