// Mapping pages of memory, and changing their protection.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <optional>
#include <string>

#include "base/library_call.hpp"

namespace gpuprof::inline base {

/// Zeroed pages, or null. The first `touched` bytes are faulted in now, not while recording.
inline char* map_pages(std::size_t size, std::size_t touched) noexcept {
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  std::memset(memory, 0, std::min(size, touched));
  return static_cast<char*>(memory);
}

/// The protection of the page at this address. Empty if /proc/self/maps does not list it.
inline std::optional<int> protection_at(std::uintptr_t address) {
  const LibraryCall library_call;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    char* rest = nullptr;
    const std::uintptr_t first = std::strtoull(line.c_str(), &rest, 16);
    const std::uintptr_t last = std::strtoull(rest + 1, &rest, 16);
    if (address >= first && address < last) {
      return (rest[1] == 'r' ? PROT_READ : 0) | (rest[2] == 'w' ? PROT_WRITE : 0) |
             (rest[3] == 'x' ? PROT_EXEC : 0);
    }
  }
  return std::nullopt;
}

/// Makes a range writable for its lifetime. It may span two pages at most.
class Writable {
 public:
  Writable(void* first, std::size_t size)
      : page_size_(static_cast<std::size_t>(sysconf(_SC_PAGESIZE))) {
    char* page = static_cast<char*>(first) - reinterpret_cast<std::uintptr_t>(first) % page_size_;
    for (auto slot = changed_.begin(); page < static_cast<char*>(first) + size;
         page += page_size_, ++slot) {
      const auto protection = protection_at(reinterpret_cast<std::uintptr_t>(page));
      if (protection && (*protection & PROT_WRITE) != 0) continue;
      ok_ = ok_ && protection && mprotect(page, page_size_, *protection | PROT_WRITE) == 0;
      if (ok_) *slot = {page, *protection};
    }
  }
  Writable(const Writable&) = delete;
  Writable& operator=(const Writable&) = delete;
  ~Writable() {
    for (const auto& [page, protection] : changed_) {
      if (page != nullptr) mprotect(page, page_size_, protection);
    }
  }
  explicit operator bool() const { return ok_; }

 private:
  std::size_t page_size_;
  std::array<std::pair<char*, int>, 2> changed_{};
  bool ok_ = true;
};

}  // namespace gpuprof::inline base
