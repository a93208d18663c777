#include "core/inject/got_hooks.hpp"

#include <link.h>

#include <span>

#include "base/library_call.hpp"
#include "base/pages.hpp"

namespace gpuprof::core {
namespace {

#if defined(__x86_64__)
constexpr std::array<std::uint64_t, 2> function_relocations{R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT};
#else
constexpr std::array<std::uint64_t, 2> function_relocations{R_AARCH64_JUMP_SLOT,
                                                            R_AARCH64_GLOB_DAT};
#endif

struct Redirection {
  std::string_view object_prefix;
  std::string_view symbol;
  void* replacement;
};

template <class T>
T* at(const dl_phdr_info& object, Elf64_Addr address) {
  // The dynamic loader has relocated most addresses in the dynamic section, but not the vDSO's.
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<T*>(address < object.dlpi_addr ? object.dlpi_addr + address : address);
}

void redirect_in(const dl_phdr_info& object, const Redirection& wanted) {
  const std::string_view path = object.dlpi_name;
  if (!path.substr(path.rfind('/') + 1).starts_with(wanted.object_prefix)) return;
  std::array<Elf64_Addr, DT_NUM> dynamic{};
  for (const Elf64_Phdr& segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
    const Elf64_Addr start = object.dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_LOAD &&
        reinterpret_cast<Elf64_Addr>(redirect_in) - start < segment.p_memsz)
      return;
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
      if (symbol.st_shndx != SHN_UNDEF ||
          at<const char>(object, dynamic[DT_STRTAB]) + symbol.st_name != wanted.symbol)
        continue;
      void** entry = at<void*>(object, object.dlpi_addr + relocation.r_offset);
      if (*entry == wanted.replacement) continue;
      if (const Writable writable(entry, sizeof *entry); writable)
        __atomic_store_n(entry, wanted.replacement, __ATOMIC_RELEASE);
    }
  }
}

}  // namespace

void hook_got_entry(std::string_view object_prefix, std::string_view symbol,
                    void* replacement) noexcept {
  const LibraryCall library_call;
  Redirection wanted{object_prefix, symbol, replacement};
  // While the dynamic loader's list is locked, so that no object goes away.
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* data) {
        try {
          redirect_in(*object, *static_cast<Redirection*>(data));
        } catch (const std::bad_alloc&) {
          // That object keeps the function that it had.
        }
        return 0;
      },
      &wanted);
}

}  // namespace gpuprof::core
