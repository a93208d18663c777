// The API table: the exported functions that call through it, and the tools that may change it.
#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <string_view>

#include "simulated_hsa/log.hpp"

namespace {

using Word = std::uint64_t;
using Function = Word(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

enum Position {
#define CORE(name, ...) at_##name,
#define AMD CORE
#include "backends/rocm/hsa/functions.inc"
#undef CORE
  positions
};
constexpr int first_amd = at_hsa_amd_coherency_get_type;

}  // namespace

#define CORE(name, ...) extern "C" [[gnu::weak]] Function simulated_##name;
#include "backends/rocm/hsa/functions.inc"
#undef CORE

namespace {

Word unimplemented(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word) {
  return 0x100b;  // HSA_STATUS_ERROR_NOT_INITIALIZED, as the real runtime would say here
}

constexpr int extra_entries = 8;
struct Table {
  std::array<std::uint32_t, 4> version;  // the major one, and then the size in bytes
  std::array<Function*, first_amd + extra_entries> entries;
};
using Tables = std::array<Table, 2>;  // the core's, and AMD's extensions'

Tables fresh_tables() {
  const char* chosen = std::getenv("SIMULATED_HSA_TABLE");
  const std::string_view shape = chosen != nullptr ? chosen : "";
  const auto bytes = [](int entries) { return static_cast<std::uint32_t>(16 + 8 * entries); };
  Tables tables{{{{shape == "future" ? 3U : 2U, bytes(first_amd)}},
                 {{2, bytes(shape == "short"  ? at_hsa_amd_portable_export_dmabuf - first_amd
                            : shape == "long" ? positions - first_amd + extra_entries
                                              : positions - first_amd)}}}};
  for (Table& table : tables) table.entries.fill(unimplemented);
  const auto put = [&](int position, Function* function) {
    if (function != nullptr) tables[position / first_amd].entries[position % first_amd] = function;
  };
#define CORE(name, ...) put(at_##name, simulated_##name);
#include "backends/rocm/hsa/functions.inc"
#undef CORE
  return tables;
}

Tables& live_tables() {
  static Tables tables = fresh_tables();
  return tables;
}

std::vector<void*>& loaded_tools() {
  static auto* const tools = new std::vector<void*>;
  return *tools;
}

/// Those that HSA_TOOLS_LIB lists, in which a backslash takes the next character as it is.
std::vector<std::string> listed_tools() {
  std::vector<std::string> names(1);
  for (const char* at = std::getenv("HSA_TOOLS_LIB"); at != nullptr && *at != 0; ++at) {
    if (*at == ' ') {
      names.emplace_back();
    } else {
      names.back() += *at == '\\' && at[1] != 0 ? *++at : *at;
    }
  }
  return names;
}

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> names;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(object->dlpi_name);
        return 0;
      },
      &names);
  return names;
}

}  // namespace

#define CORE(name, ...)                                                                          \
  extern "C" Word name(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i,   \
                       Word j) {                                                                 \
    return live_tables()[at_##name / first_amd].entries[at_##name % first_amd](a, b, c, d, e, f, \
                                                                               g, h, i, j);      \
  }
#include "backends/rocm/hsa/functions.inc"

void simulated_hsa::load_tools() {
  static struct {
    std::array<std::uint32_t, 4> version{3, 32};
    Table* core = live_tables().data();
    Table* amd = &live_tables()[1];
  } root;
  const auto offer = [](const std::string& name, int flags, const char* required) {
    void* tool = name.empty() ? nullptr : dlopen(name.c_str(), RTLD_LAZY | flags);
    if (tool == nullptr || dlsym(tool, required) == nullptr ||
        std::ranges::count(loaded_tools(), tool) != 0)
      return;
    loaded_tools().push_back(tool);
    using OnLoad = bool (*)(void*, std::uint64_t, std::uint64_t, const char* const*);
    reinterpret_cast<OnLoad>(dlsym(tool, "OnLoad"))(&root, 3, 0, nullptr);
  };
  for (const std::string& name : listed_tools()) offer(name, 0, "OnLoad");
  for (const std::string& name : loaded_libraries())
    offer(name, RTLD_NOLOAD, "HSA_AMD_TOOL_PRIORITY");
  dlerror();
}

void simulated_hsa::unload_tools() {
  for (void* tool : loaded_tools()) reinterpret_cast<void (*)()>(dlsym(tool, "OnUnload"))();
  loaded_tools().clear();
  live_tables() = fresh_tables();
}

std::array<int, 2> simulated_hsa::replaced_entries() {
  const Tables fresh = fresh_tables();
  std::array<int, 2> replaced{};
  for (std::size_t table = 0; table < fresh.size(); ++table) {
    for (std::size_t entry = 0; entry < fresh[table].entries.size(); ++entry) {
      if (live_tables()[table].entries[entry] == fresh[table].entries[entry]) continue;
      replaced[0] += 16 + 8 * entry < fresh[table].version[1] ? 1 : 0;
      ++replaced[1];
    }
  }
  return replaced;
}
