#include "core/record/stacks/native_frames.hpp"

#include <link.h>
#include <sys/auxv.h>
#include <unwind.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <filesystem>

#include "base/shared_library.hpp"

namespace gpuprof::core {
namespace {

using Backtrace = int(void** addresses, int size);
std::atomic<Backtrace*> fast_backtrace{nullptr};

std::string build_id_in(std::string_view notes, std::size_t alignment) {
  const auto aligned = [&](std::size_t size) {
    return (size + alignment - 1) / alignment * alignment;
  };
  for (ElfW(Nhdr) note{}; notes.size() >= sizeof note;) {
    notes.copy(reinterpret_cast<char*>(&note), sizeof note);
    const std::size_t content = aligned(sizeof note + note.n_namesz);
    if (content + note.n_descsz > notes.size()) break;
    if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note).starts_with("GNU"))
      return std::string(notes.substr(content, note.n_descsz));
    notes.remove_prefix(std::min(aligned(content + note.n_descsz), notes.size()));
  }
  return {};
}

LoadedModule module_of(const dl_phdr_info& object) {
  LoadedModule module{~std::uintptr_t{0}, 0, object.dlpi_addr, object.dlpi_name, {}};
  for (const ElfW(Phdr) & segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
    const std::uintptr_t start = object.dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_LOAD) {
      module.start = std::min(module.start, start);
      module.end = std::max(module.end, start + segment.p_memsz);
    } else if (segment.p_type == PT_NOTE && module.build_id.empty()) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers
      module.build_id = build_id_in({reinterpret_cast<const char*>(start), segment.p_memsz},
                                    segment.p_align == 8 ? 8 : 4);
    }
  }
  return module;
}

}  // namespace

std::vector<LoadedModule> loaded_modules() {
  std::vector<LoadedModule> modules;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* list) noexcept {
        try {
          static_cast<std::vector<LoadedModule>*>(list)->push_back(module_of(*object));
          return 0;
        } catch (const std::bad_alloc&) {
          return 1;
        }
      },
      &modules);
  for (LoadedModule& module : modules) {
    std::error_code unknown;
    if (module.path.empty()) {
      // If the dynamic loader was run as a command, it is the process's executable.
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      const auto* program = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
      module.path = getauxval(AT_BASE) == 0 && program != nullptr
                        ? std::filesystem::absolute(program, unknown).lexically_normal()
                        : std::filesystem::read_symlink("/proc/self/exe", unknown);
    } else if (!module.path.starts_with('/') && module.path.find('/') != std::string::npos) {
      module.path = std::filesystem::absolute(module.path, unknown).lexically_normal();
    }
  }
  std::ranges::sort(modules, {}, &LoadedModule::start);
  return modules;
}

std::uint64_t unloaded_module_count() noexcept {
  std::uint64_t count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* out) {
        *static_cast<std::uint64_t*>(out) = object->dlpi_subs;
        return 1;
      },
      &count);
  return count;
}

bool load_fast_unwinder() {
  // It also defines the functions that throw C++ exceptions, so its symbols must stay local.
  static const bool is_loaded = [] {
    Backtrace* backtrace = nullptr;
    SharedLibrary::load("libunwind.so.8").bind(backtrace, "unw_backtrace");
    return (fast_backtrace = backtrace) != nullptr;
  }();
  return is_loaded;
}

void retire_fast_unwinder() noexcept {
  fast_backtrace = nullptr;
}

std::size_t unwind(std::span<void*> addresses) noexcept {
  if (Backtrace* backtrace = fast_backtrace)
    return static_cast<std::size_t>(
        std::max(backtrace(addresses.data(), static_cast<int>(addresses.size())), 0));
  std::span<void*> rest = addresses;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* data) {
        auto& free = *static_cast<std::span<void*>*>(data);
        const std::uintptr_t address = _Unwind_GetIP(context);
        if (free.empty() || address == 0) return _URC_END_OF_STACK;
        free.front() = reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
        free = free.subspan(1);
        return _URC_NO_REASON;
      },
      &rest);
  return addresses.size() - rest.size();
}

}  // namespace gpuprof::core
