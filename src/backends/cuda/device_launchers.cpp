#include "backends/cuda/device_launchers.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <vector>

namespace gpuprof::cuda {
namespace {

/// Zeros if it does not lie within the bytes.
template <class Header>
Header header_at(std::string_view bytes, std::uint64_t offset) {
  Header header{};
  if (offset <= bytes.size() && bytes.size() - offset >= sizeof header)
    std::memcpy(&header, bytes.data() + offset, sizeof header);
  return header;
}

/// The names of a cubin's sections and symbols, without reading through its code.
std::vector<std::string_view> names_in(std::string_view cubin) {
  std::vector<std::string_view> names;
  if (!cubin.starts_with(ELFMAG)) return names;
  const auto file = header_at<Elf64_Ehdr>(cubin, 0);
  for (std::uint64_t index = 0; index < file.e_shnum; ++index) {
    const auto section = header_at<Elf64_Shdr>(cubin, file.e_shoff + index * file.e_shentsize);
    if (section.sh_type != SHT_STRTAB || section.sh_offset > cubin.size()) continue;
    for (std::string_view rest = cubin.substr(section.sh_offset, section.sh_size); !rest.empty();) {
      names.push_back(rest.substr(0, rest.find('\0')));
      rest.remove_prefix(std::min(names.back().size() + 1, rest.size()));
    }
  }
  return names;
}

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
