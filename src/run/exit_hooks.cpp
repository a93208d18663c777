// By rewriting entries of global offset tables. Preloading a library would do the same, but to
// every program of a run, and it breaks those that bring a newer C++ runtime or AddressSanitizer.
#include "run/exit_hooks.hpp"

#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <span>
#include <string_view>
#include <vector>

#include "core/writable.hpp"

namespace gpuprof::run {
namespace {

#if defined(__x86_64__)
constexpr std::array<std::uint64_t, 2> function_relocations{R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT};
#else
constexpr std::array<std::uint64_t, 2> function_relocations{R_AARCH64_JUMP_SLOT,
                                                            R_AARCH64_GLOB_DAT};
#endif

std::atomic<void (*)() noexcept> before_exit{nullptr};
std::atomic<long> exiting_thread{0};

[[noreturn]] void hooked_exit(int status) {
  // In a program that is not position-independent, our own call can lead back here.
  if (exiting_thread.exchange(gettid()) == gettid()) syscall(SYS_exit_group, status);
  before_exit.load()();
  _exit(status);
}

template <class T>
T* at(const dl_phdr_info& object, Elf64_Addr address) {
  // The dynamic loader has relocated most addresses in the dynamic section, but not the vDSO's.
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<T*>(address < object.dlpi_addr ? object.dlpi_addr + address : address);
}

void find_entries(const dl_phdr_info& object, std::vector<void**>& entries) {
  std::array<Elf64_Addr, DT_NUM> dynamic{};
  for (const Elf64_Phdr& segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
    const Elf64_Addr start = object.dlpi_addr + segment.p_vaddr;
    if (reinterpret_cast<Elf64_Addr>(hooked_exit) - start < segment.p_memsz)
      return;  // gpuprof itself
    if (segment.p_type != PT_DYNAMIC) continue;
    for (const auto* entry = at<const Elf64_Dyn>(object, start); entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag > 0 && entry->d_tag < DT_NUM) dynamic[entry->d_tag] = entry->d_un.d_ptr;
    }
  }
  for (const auto& [table, size] :
       {std::pair(DT_JMPREL, DT_PLTRELSZ), std::pair(DT_RELA, DT_RELASZ)}) {
    for (const Elf64_Rela& relocation : std::span(at<const Elf64_Rela>(object, dynamic[table]),
                                                  dynamic[size] / sizeof(Elf64_Rela))) {
      const auto type = ELF64_R_TYPE(relocation.r_info);
      if (type != function_relocations[0] && type != function_relocations[1]) continue;
      const Elf64_Sym& symbol =
          at<const Elf64_Sym>(object, dynamic[DT_SYMTAB])[ELF64_R_SYM(relocation.r_info)];
      const std::string_view name = at<const char>(object, dynamic[DT_STRTAB]) + symbol.st_name;
      if (symbol.st_shndx == SHN_UNDEF && (name == "_exit" || name == "_Exit")) {
        entries.push_back(at<void*>(object, object.dlpi_addr + relocation.r_offset));
      }
    }
  }
}

}  // namespace

void hook_immediate_exits(void (*before)() noexcept) {
  before_exit = before;
  // While the dynamic loader's list is locked, so that no object goes away.
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void*) {
        try {
          std::vector<void**> entries;
          find_entries(*object, entries);
          void* const hook = reinterpret_cast<void*>(hooked_exit);
          for (void** entry : entries) {
            if (*entry == hook) continue;
            if (const core::Writable writable(entry, sizeof *entry); writable)
              __atomic_store_n(entry, hook, __ATOMIC_RELEASE);
          }
        } catch (const std::bad_alloc&) {
          // That object's _exit then leaves a file that is cut short.
        }
        return 0;
      },
      nullptr);
}

}  // namespace gpuprof::run
