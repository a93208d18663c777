#include "base/shared_library.hpp"

#include <link.h>

#include <array>
#include <climits>

namespace gpuprof::inline base {

SharedLibrary SharedLibrary::find_loaded_like(std::string_view prefix) {
  struct Search {
    std::string_view prefix;
    std::array<char, PATH_MAX> path{};
  } search{prefix};
  const auto copy_if_like = [](dl_phdr_info* object, std::size_t, void* data) {
    auto& [wanted, path] = *static_cast<Search*>(data);
    const std::string_view name = object->dlpi_name;
    if (!name.substr(name.rfind('/') + 1).starts_with(wanted)) return 0;
    name.copy(path.data(), path.size() - 1);
    return 1;
  };
  return dl_iterate_phdr(copy_if_like, &search) != 0 ? find_loaded(search.path.data())
                                                     : SharedLibrary();
}

}  // namespace gpuprof::inline base
