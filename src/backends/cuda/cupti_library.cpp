#include "backends/cuda/cupti_library.hpp"

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <vector>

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
  const bool too_old = driver_major >= 13 && has_only_gpus_before_turing();
  if ((driver_major >= 13 || driver_major == 0) && !too_old) {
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
  error = missing + (too_old ? ", and CUPTI 13 needs a GPU of Turing or later" : "");
  return {};
}

}  // namespace

bool has_only_gpus_before_turing(const std::string& listing) {
  constexpr unsigned first_turing_id = 0x1e00;  // PCI device ids rise with the architecture
  bool has_any = false;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(listing, error), end; !error && entry != end;
       entry.increment(error)) {
    unsigned id = 0;
    if (!(std::ifstream(entry->path() / "device") >> std::hex >> id)) continue;
    if (id >= first_turing_id) return false;
    has_any = true;
  }
  return has_any;
}

Cupti::Cupti(int driver_major) : library(find_library(driver_major, error)) {
  if (!error.empty()) return;
  path = SharedLibrary::path_of(get_version);
  // Without a driver, even cuptiGetVersion overflows the stack in 13.2, which added this function.
  if (void (*added)() = nullptr;
      driver_major == 0 && library.bind(added, "cuptiActivityEnable_v2")) {
    error = path + " is of CUDA 13.2 or later, and crashes without an NVIDIA driver; " +
            "set GPUPROF_CUPTI_LIBRARY to an earlier one";
    return;
  }
  get_version(&version);
  // Record layouts are not promised to hold, and a wrong guess would follow a wild pointer.
  if (version < cupti_version::v12_2 || version >= cupti_version::v14_0) {
    error = path + " has API version " + std::to_string(version) +
            ", and gpuprof needs the CUPTI of CUDA 12.2 to 13";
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

std::string Cupti::other_subscriber() const {
  struct Parameters {  // CUpti_SubscriberParams, in the headers since 13.0
    std::size_t size;
    const char* own_name;
    char* other_name;
    std::size_t other_name_size;
  };
  CUptiResult (*subscribe_v2)(CUpti_SubscriberHandle*, CUpti_CallbackFunc, void*, Parameters*) =
      nullptr;
  if (!library.bind(subscribe_v2, "cuptiSubscribe_v2")) return {};
  std::array<char, 128> name{};
  Parameters parameters{sizeof parameters, "gpuprof", name.data(), name.size() - 1};
  CUpti_SubscriberHandle handle = nullptr;
  const CUpti_CallbackFunc ignore = [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {
  };
  if (subscribe_v2(&handle, ignore, nullptr, &parameters) == CUPTI_SUCCESS) unsubscribe(handle);
  return name.data();
}

}  // namespace gpuprof::cuda
