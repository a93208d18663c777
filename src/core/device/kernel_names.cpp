#include "core/device/kernel_names.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <memory>

#include "base/crc32.hpp"
#include "base/pattern.hpp"

namespace gpuprof::core {
namespace {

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
  return outline + (rest.starts_with('I') ? "<...>" : "") + "(...) #" + std::to_string(crc32(name));
}

std::string with_replaced(std::string text, std::string_view part, std::string_view replacement) {
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos;
       at += replacement.size())
    text.replace(at, part.size(), replacement);
  return text;
}

}  // namespace

std::string demangle(const std::string& name) {
  // Without the prefix, a kernel named "f" would become "float".
  if (!name.starts_with("_Z") || name.find('\0') != std::string::npos) return name;
  // Before GCC 13, the demangler misreads clang's 16-bit floats. So it gets decimal types in their
  // place, which no GPU has.
  const std::string known = with_replaced(with_replaced(name, "DF16b", "Df"), "DF16_", "Dd");
  const std::unique_ptr<char, void (*)(void*)> readable(
      abi::__cxa_demangle(known.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!readable) return outline_of(name);
  if (known == name) return readable.get();
  return with_replaced(with_replaced(readable.get(), "decimal32", "__bf16"), "decimal64",
                       "_Float16");
}

bool communicates(std::string_view name) {
  return has_any(name, {"nccl", "rccl", "nvshmem", "deep_ep", "cross_device_reduce"});
}

bool is_tuned_library(std::string_view name) {
  return has_any(name, {"cutlass", "cublas", "cudnn", "xmma", "nvjet", "Cijk_", "gemm", "flash",
                        "fmha", "miopen"});
}

bool is_communication_kernel(std::string_view name) {
  return has_any(name,
                 {"ncclDevKernel", "ncclKernel", "ncclSym", "rcclGenericKernel", "mscclKernel"});
}

}  // namespace gpuprof::core
