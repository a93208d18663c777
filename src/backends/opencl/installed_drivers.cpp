// Finds the drivers as a loader does, for the time when the loader itself cannot be asked.
#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <bit>
#include <filesystem>
#include <fstream>
#include <span>
#include <sstream>

#include "backends/factories.hpp"
#include "backends/opencl/installers.hpp"
#include "backends/opencl/platforms.hpp"
#include "base/library_call.hpp"
#include "base/pattern.hpp"

namespace gpuprof::opencl {
namespace {

/// A loader that takes layers holds the name of their variable.
int find_layers_variable(dl_phdr_info* object, std::size_t, void*) {
  const std::string_view path = object->dlpi_name;
  if (!path.substr(path.rfind('/') + 1).starts_with("libOpenCL")) return 0;
  for (const auto& part : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    if (part.p_type != PT_LOAD || (part.p_flags & (PF_R | PF_W)) != PF_R) continue;
    const std::string_view bytes(std::bit_cast<const char*>(object->dlpi_addr + part.p_vaddr),
                                 part.p_filesz);
    if (bytes.find("OPENCL_LAYERS") != std::string_view::npos) return 1;
  }
  return 0;
}

std::vector<std::string> driver_names() {
  std::vector<std::string> names{"libnvidia-opencl.so.1"};  // NVIDIA's loader always tries it
  const char* listed = secure_getenv("OCL_ICD_FILENAMES");
  std::istringstream list(listed != nullptr ? listed : "");
  for (std::string name; std::getline(list, name, ':');) {
    if (name.find("libgpuprof_icd") == std::string::npos) names.push_back(name);
  }
  const char* folder = secure_getenv("OCL_ICD_VENDORS");
  std::error_code none;
  for (const auto& entry : std::filesystem::directory_iterator(
           folder != nullptr ? folder : "/etc/OpenCL/vendors", none)) {
    std::string name;
    if (entry.path().extension() == ".icd" && std::getline(std::ifstream(entry.path()), name))
      names.push_back(name);
  }
  return names;
}

std::vector<cl_platform_id> platforms_of(const SharedLibrary& driver) {
  void* (*look_up)(const char*) = nullptr;
  if (!driver.bind(look_up, "clGetExtensionFunctionAddress")) return {};
  const auto list =
      reinterpret_cast<decltype(&clGetPlatformIDs)>(look_up("clIcdGetPlatformIDsKHR"));
  return list != nullptr ? list_with<cl_platform_id>(list) : std::vector<cl_platform_id>();
}

}  // namespace

bool has_loaded_driver() {
  if (!find_loader()) return false;
  std::vector<std::string> objects;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(object->dlpi_name);
        return 0;
      },
      &objects);
  // Loaders look in different folders, so a driver is known by its entry point and not by its name.
  const bool found = std::ranges::any_of(objects, [](const std::string& path) {
    if (path.empty() || has_any(path, {"/libOpenCL", "/libgpuprof"})) return false;
    void* object = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (object == nullptr) return false;
    Dl_info owner{};
    const bool is_driver = dladdr(dlsym(object, "clGetExtensionFunctionAddress"), &owner) != 0 &&
                           path == owner.dli_fname;
    dlclose(object);
    return is_driver;
  });
  dlerror();  // or the program's next dlerror() would return a failed look-up
  return found;
}

void patch_installed_drivers() {
  const LibraryCall library_call;
  static std::atomic_flag done;
  if (done.test_and_set() || dl_iterate_phdr(find_layers_variable, nullptr) != 0) return;
  for (const std::string& name : driver_names()) {
    for (cl_platform_id platform : platforms_of(SharedLibrary::load(name)))
      patch_platform({}, platform);
  }
}

}  // namespace gpuprof::opencl
