#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

namespace gpuprof::inline base {

/// Zeroed pages, or null. The first `touched` bytes are faulted in now, not while recording.
inline char* map_pages(std::size_t size, std::size_t touched) noexcept {
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  std::memset(memory, 0, std::min(size, touched));
  return static_cast<char*>(memory);
}

}  // namespace gpuprof::inline base
