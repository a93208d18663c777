#pragma once

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_version.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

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
  CUptiResult set_flag(CUpti_ActivityAttribute attribute, bool on) const;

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
  GPUPROF_CUPTI_FUNCTION(finalize, cuptiFinalize);
#undef GPUPROF_CUPTI_FUNCTION

  // Null in early releases of CUDA 12, whose headers also lack them.
  CUptiResult (*enable_driver_call)(CUpti_CallbackId, std::uint8_t) = nullptr;
  CUptiResult (*enable_all_sync_records)(std::uint8_t) = nullptr;

 private:
  template <class Function>
  Function* need(const char* symbol) {
    Function* function = nullptr;
    if (!library.bind(function, symbol) && error.empty())
      error = std::string("the library lacks ") + symbol;
    return function;
  }
};

/// The names of the runtime's and the driver's calls, as a programmer spells them.
class CallNames {
 public:
  explicit CallNames(const Cupti& cupti);

  /// Empty for an id that the loaded CUPTI does not know.
  std::string_view of(CUpti_ActivityKind kind, CUpti_CallbackId id) const;

  const std::vector<std::string>& of_driver() const { return driver_; }

  /// The call that CUDA 13's runtime adds to every launch while it is traced; 0 if unknown.
  CUpti_CallbackId kernel_name_query() const { return kernel_name_query_; }

 private:
  std::vector<std::string> runtime_;
  std::vector<std::string> driver_;
  CUpti_CallbackId kernel_name_query_ = 0;
};

}  // namespace gpuprof::cuda
