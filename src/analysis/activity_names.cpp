#include "analysis/activity_names.hpp"

#include <cxxabi.h>

#include <charconv>
#include <cstdlib>
#include <memory>

#include "core/crc32.hpp"

namespace gpuprof::analysis {
namespace {

const char* words_for(ActivityKind kind) {
  switch (kind) {
    case ActivityKind::fill: return "memset";
    case ActivityKind::copy_htod: return "memcpy HtoD";
    case ActivityKind::copy_dtoh: return "memcpy DtoH";
    case ActivityKind::copy_dtod: return "memcpy DtoD";
    case ActivityKind::copy_htoh: return "memcpy HtoH";
    case ActivityKind::copy_htoa: return "memcpy HtoA";
    case ActivityKind::copy_atoh: return "memcpy AtoH";
    case ActivityKind::copy_atoa: return "memcpy AtoA";
    case ActivityKind::copy_atod: return "memcpy AtoD";
    case ActivityKind::copy_dtoa: return "memcpy DtoA";
    case ActivityKind::copy_ptop: return "memcpy PtoP";
    case ActivityKind::copy_unknown: return "memcpy";
    default: return to_string(kind);
  }
}

/// GCC's demangler refuses names of over 1024 characters, which template libraries often have.
/// Their qualified name is easy to read off, and a checksum keeps the instantiations apart.
std::string outline_of(const std::string& name) {
  constexpr std::size_t longest_demangled = 1024;
  if (name.size() <= longest_demangled) return name;
  const bool nested = name[2] == 'N';
  std::string_view rest = std::string_view(name).substr(nested ? 3 : 2);
  std::string outline;
  do {
    if (rest.starts_with('L')) rest.remove_prefix(1);  // internal linkage
    std::size_t size = 0;
    rest.remove_prefix(std::from_chars(rest.data(), rest.data() + rest.size(), size).ptr -
                       rest.data());
    if (size == 0 || size > rest.size()) break;
    const std::string_view part = rest.substr(0, size);
    outline.append(outline.empty() ? "" : "::")
        .append(part.starts_with("_GLOBAL__N") ? "(anonymous namespace)" : part);
    rest.remove_prefix(size);
  } while (nested);
  if (outline.empty()) return name;
  return outline + (rest.starts_with('I') ? "<...>" : "") + "(...) #" +
         std::to_string(core::crc32(name));
}

}  // namespace

std::string demangle(const std::string& name) {
  // Without the prefix, a kernel named "f" would become "float".
  if (!name.starts_with("_Z") || name.find('\0') != std::string::npos) return name;
  const std::unique_ptr<char, void (*)(void*)> readable(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return readable ? readable.get() : outline_of(name);
}

std::string generic_name(std::string_view backend_label, ActivityKind kind) {
  return std::string("[").append(backend_label).append(" ").append(words_for(kind)).append("]");
}

}  // namespace gpuprof::analysis
