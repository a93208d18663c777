#include "backends/rocm/hsa/runtime_code.hpp"

#include <link.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <span>
#include <string_view>

namespace gpuprof::rocm::hsa {
namespace {

struct RuntimeCode {
  std::string_view file_prefix;
  std::atomic<std::uintptr_t> start{0};
  std::atomic<std::uintptr_t> end{0};
};
std::array<RuntimeCode, 2> runtime_code{{{"libamdhip64"}, {"libamdocl"}}};

int note_library(dl_phdr_info* library, std::size_t, void*) {
  const std::string_view path = library->dlpi_name;
  for (RuntimeCode& code : runtime_code) {
    if (!path.substr(path.rfind('/') + 1).starts_with(code.file_prefix)) continue;
    for (const Elf64_Phdr& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
      code.start = library->dlpi_addr + segment.p_vaddr;
      code.end = code.start + segment.p_memsz;
    }
  }
  return 0;
}

}  // namespace

void find_runtime_code() noexcept {
  dl_iterate_phdr(note_library, nullptr);
}

bool is_runtime_code(std::uintptr_t address) noexcept {
  return std::ranges::any_of(runtime_code, [&](const RuntimeCode& code) {
    return address < code.end && code.start <= address;
  });
}

}  // namespace gpuprof::rocm::hsa
