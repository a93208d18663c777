#include "backends/cuda/cupti_library.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/device/vendor_facts.hpp"

namespace gpuprof::cuda {
namespace {

std::vector<std::string> folders_to_search() {
  std::vector<std::string> roots;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    if (const char* root = secure_getenv(variable); root != nullptr && *root != 0)
      roots.emplace_back(root);
  }
  roots.insert(roots.end(), {GPUPROF_CUDA_ROOT, "/usr/local/cuda"});
  std::vector<std::string> folders{""};  // the dynamic loader's own search comes first
  for (const std::string& root : roots) {
    for (const char* below : {"/lib64/", "/lib/", "/extras/CUPTI/lib64/"})
      folders.push_back(root + below);
  }
  return folders;
}

SharedLibrary find_library(int driver_major, std::string& error) {
  if (const char* chosen = secure_getenv("GPUPROF_CUPTI_LIBRARY");
      chosen != nullptr && *chosen != 0) {
    SharedLibrary library = SharedLibrary::load(chosen);
    if (!library) error = "GPUPROF_CUPTI_LIBRARY is set, but " + library.error();
    return library;
  }
  // Two copies of CUPTI in one process conflict in the driver.
  for (const char* name : {"libcupti.so.13", "libcupti.so.12"}) {
    if (SharedLibrary library = SharedLibrary::find_loaded(name)) return library;
  }
  // CUPTI 13 needs a driver for CUDA 13, and only it knows all the calls of that runtime.
  std::vector<std::string> names{"libcupti.so.12"};
  if (driver_major >= 13) {
    names.insert(SharedLibrary::find_loaded("libcudart.so.12") ? names.end() : names.begin(),
                 "libcupti.so.13");
  }
  const std::vector<std::string> folders = folders_to_search();
  std::string missing;
  for (const std::string& name : names) {
    for (const std::string& folder : folders) {
      if (SharedLibrary library = SharedLibrary::load(folder + name)) return library;
    }
    missing.append(missing.empty() ? "found no " : " or ").append(name);
  }
  error = missing;
  return {};
}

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

Cupti::Cupti(int driver_major) : library(find_library(driver_major, error)) {
  library.bind(enable_driver_call, "cuptiActivityEnableDriverApi");
  library.bind(enable_all_sync_records, "cuptiActivityEnableAllSyncRecords");
  if (!error.empty()) return;

  path = SharedLibrary::path_of(get_version);
  get_version(&version);
  // Record layouts are not promised to hold, and a wrong guess would follow a wild pointer.
  if (version < cupti_version::v12_0 || version >= cupti_version::v14_0) {
    error =
        path + " has API version " + std::to_string(version) + ", which is not of CUDA 12 or 13";
  }
}

std::string Cupti::describe(CUptiResult result) const {
  const char* name = nullptr;
  result_string(result, &name);
  return std::string(name != nullptr ? name : "an unknown error") + " (" + std::to_string(result) +
         ")";
}

std::string Cupti::version_text() const {
  const std::string major = version >= 130000 ? "13" : "12";
  return "CUPTI " + major + ", API version " + std::to_string(version);
}

CUptiResult Cupti::set_flag(CUpti_ActivityAttribute attribute, bool on) const {
  auto value = static_cast<std::uint8_t>(on);
  std::size_t size = sizeof value;
  return set_attribute(attribute, &size, &value);
}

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
