#include "backends/cuda/call_names.hpp"

#include <algorithm>

#include "core/device/vendor_facts.hpp"

namespace gpuprof::cuda {
namespace {

// Well past the 800 or so ids of CUDA 13, so that a newer library's calls have names too.
constexpr CUpti_CallbackId max_call_id = 2048;

std::vector<std::string> names_in(const Cupti& cupti, CUpti_CallbackDomain domain) {
  std::vector<std::string> names(max_call_id);
  for (CUpti_CallbackId id = 1; id < max_call_id; ++id) {
    const char* name = nullptr;
    if (cupti.callback_name(domain, id, &name) == CUPTI_SUCCESS && name != nullptr) {
      names[id] = core::without_suffixes(name);
    }
  }
  return names;
}

}  // namespace

CallNames::CallNames(const Cupti& cupti)
    : runtime_(names_in(cupti, CUPTI_CB_DOMAIN_RUNTIME_API)),
      driver_(names_in(cupti, CUPTI_CB_DOMAIN_DRIVER_API)) {
  const auto query = std::ranges::find(driver_, "cuKernelGetName");
  if (query != driver_.end())
    kernel_name_query_ = static_cast<CUpti_CallbackId>(query - driver_.begin());
}

std::string_view CallNames::of(CUpti_ActivityKind kind, CUpti_CallbackId id) const {
  if (kind == CUPTI_ACTIVITY_KIND_INTERNAL_LAUNCH_API) return "[CUDA internal launch]";
  const auto& names = kind == CUPTI_ACTIVITY_KIND_RUNTIME ? runtime_ : driver_;
  return id < names.size() ? std::string_view(names[id]) : std::string_view();
}

}  // namespace gpuprof::cuda
