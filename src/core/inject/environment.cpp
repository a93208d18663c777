#include "core/inject/environment.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <vector>

#include "base/library_call.hpp"

namespace gpuprof::core {
namespace {

/// The file's name, without its version.
std::string_view stem_of(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  return path.substr(0, path.find(".so"));
}

bool is_gpuprof(std::string_view path) {
  return stem_of(path) == "libgpuprof";
}

bool defines(const char* entry, std::string_view variable) {
  return std::string_view(entry).starts_with(variable) && entry[variable.size()] == '=';
}

}  // namespace

std::string_view value_of(const char* variable) {
  const char* value = secure_getenv(variable);
  return value != nullptr ? value : "";
}

// setenv frees the old array, which another thread's getenv may be reading. So this publishes a new
// array with one store, and frees nothing.
void set_variable(const std::string& variable, const std::optional<std::string>& value) {
  const char* present = std::getenv(variable.c_str());
  if (present != nullptr ? value == present : !value) return;
  struct Published {
    std::string entry;
    std::vector<char*> entries;
    const Published* earlier;  // keeps leak checkers quiet
  };
  static const Published* volatile latest = nullptr;
  const LibraryCall call;
  auto* made = new Published{variable + "=" + value.value_or(""), {}, latest};
  latest = made;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (!defines(*entry, variable)) made->entries.push_back(*entry);
  }
  if (value) made->entries.push_back(made->entry.data());
  made->entries.push_back(nullptr);
  __atomic_store_n(&environ, made->entries.data(), __ATOMIC_RELEASE);
}

std::string own_library_path() {
  Dl_info self{};
  std::array<char, PATH_MAX> path{};
  if (dladdr(reinterpret_cast<void*>(is_gpuprof), &self) == 0 ||
      realpath(self.dli_fname, path.data()) == nullptr)
    return {};
  const char* first = nullptr;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* found) {
        if (!is_gpuprof(object->dlpi_name)) return 0;
        *static_cast<const char**>(found) = object->dlpi_name;
        return 1;
      },
      &first);
  return first == nullptr || std::string_view(first) == self.dli_fname ? path.data() : "";
}

std::string other_tool_in(const char* variable) {
  return std::string(is_gpuprof(value_of(variable)) ? "" : value_of(variable));
}

std::string other_cuda_tool() {
  if (!value_of("NV_NSIGHT_INJECTION_PORT_BASE").empty()) return "Nsight Compute";
  std::string library = other_tool_in(cuda_tool_variable);
  return stem_of(library).starts_with("libToolsInjection") ? "Nsight Systems" : library;
}

void offer_as_tool(const char* variable, const std::string& library) {
  if (!library.empty() && other_tool_in(variable).empty()) set_variable(variable, library);
}

void offer_in_list(const char* variable, const std::string& library) {
  if (library.empty() || library.find(':') != std::string::npos) return;
  std::string list;
  bool listed = false;
  for (std::string_view rest = value_of(variable); !rest.empty();) {
    const std::string_view entry = rest.substr(0, rest.find(':'));
    listed = listed || entry == library;
    if (stem_of(entry) != stem_of(library)) list.append(entry).append(":");
    rest.remove_prefix(std::min(entry.size() + 1, rest.size()));
  }
  if (!listed) set_variable(variable, list + library);
}

void offer_as_hsa_tool(const std::string& module) {
  constexpr const char* variable = "HSA_TOOLS_LIB";
  std::string list(value_of(variable));
  if (list.find(stem_of(module)) != std::string::npos) return;
  // Spaces separate the names, and a backslash takes the next character as it is.
  if (!list.empty()) list += ' ';
  for (const char byte : module)
    list.append(byte == ' ' || byte == '"' || byte == '\\' ? "\\" : "").push_back(byte);
  set_variable(variable, list);
  // Without this, a runtime that has rocprofiler-register may ignore the list.
  constexpr const char* honours_list = "HSA_TOOLS_ROCPROFILER_V1_TOOLS";
  if (value_of(honours_list).empty()) set_variable(honours_list, "1");
}

}  // namespace gpuprof::core
