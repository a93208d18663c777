#include "backends/cuda/device_launchers.hpp"

#include <algorithm>

#include "backends/cuda/cubins.hpp"

namespace gpuprof::cuda {
namespace {

bool launches_from_device(std::string_view symbol) {
  return symbol.starts_with("__cudaCDP2LaunchDevice") || symbol.starts_with("cudaLaunchDevice") ||
         symbol == "cudaGraphLaunch";
}

}  // namespace

void DeviceLaunchers::add_module(std::string_view cubin) {
  const std::vector<std::string_view> names = names_in(cubin);
  if (std::ranges::none_of(names, launches_from_device)) return;
  constexpr std::string_view code_prefix = ".text.";
  const std::lock_guard lock(mutex_);
  for (const std::string_view name : names) {
    if (name.starts_with(code_prefix)) kernels_.emplace(name.substr(code_prefix.size()));
  }
  has_any_ = true;
}

bool DeviceLaunchers::contains(std::string_view mangled_name) const {
  if (!has_any_) return false;
  const std::lock_guard lock(mutex_);
  return kernels_.contains(mangled_name);
}

}  // namespace gpuprof::cuda
