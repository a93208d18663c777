#include "backends/cuda/cubins.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>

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

}  // namespace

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

void CubinStore::add(std::uint32_t module_id, std::string_view cubin) {
  constexpr std::size_t max_modules = std::size_t{1} << 16;
  const std::lock_guard lock(mutex_);
  if (modules_.size() == max_modules) modules_.clear();
  if (!modules_.insert({module_id, cubin.data(), cubin.size()}).second) return;
  if (std::ranges::count(names_in(cubin), ".debug_line") == 0 || known_.contains(cubin)) return;
  if (cubin.size() > room_) {
    has_overflowed_ = true;
    return;
  }
  known_.insert(*cubins_.emplace_back(std::make_unique<const std::string>(cubin)));
  room_ -= cubin.size();
}

std::vector<std::string_view> CubinStore::after(std::size_t count) const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string_view> later;
  for (; count < cubins_.size(); ++count) later.emplace_back(*cubins_[count]);
  return later;
}

bool CubinStore::has_overflowed() const {
  const std::lock_guard lock(mutex_);
  return has_overflowed_;
}

}  // namespace gpuprof::cuda
