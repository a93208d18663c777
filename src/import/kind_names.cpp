// Kinds of copies and of memory, as other tools spell them.
#include <array>
#include <utility>

#include "import/imported_window.hpp"

namespace gpuprof::importing {

ActivityKind copy_kind_in(std::string_view name) {
  static constexpr std::array<std::pair<std::string_view, ActivityKind>, 26> directions{
      {{"HtoD", ActivityKind::copy_htod},
       {"DtoH", ActivityKind::copy_dtoh},
       {"DtoD", ActivityKind::copy_dtod},
       {"HtoH", ActivityKind::copy_htoh},
       {"HtoA", ActivityKind::copy_htoa},
       {"AtoH", ActivityKind::copy_atoh},
       {"AtoA", ActivityKind::copy_atoa},
       {"AtoD", ActivityKind::copy_atod},
       {"DtoA", ActivityKind::copy_dtoa},
       {"PtoP", ActivityKind::copy_ptop},
       // On Intel's GPUs, M is pageable host memory.
       {"M2D", ActivityKind::copy_htod},
       {"H2D", ActivityKind::copy_htod},
       {"D2M", ActivityKind::copy_dtoh},
       {"D2H", ActivityKind::copy_dtoh},
       {"D2D", ActivityKind::copy_dtod},
       {"M2M", ActivityKind::copy_htoh},
       {"M2H", ActivityKind::copy_htoh},
       {"H2M", ActivityKind::copy_htoh},
       {"H2H", ActivityKind::copy_htoh},
       {"HOST_TO_DEVICE", ActivityKind::copy_htod},
       {"DEVICE_TO_HOST", ActivityKind::copy_dtoh},
       {"DEVICE_TO_DEVICE", ActivityKind::copy_dtod},
       {"HOST_TO_HOST", ActivityKind::copy_htoh},
       {"HostToDevice", ActivityKind::copy_htod},
       {"DeviceToHost", ActivityKind::copy_dtoh},
       {"DeviceToDevice", ActivityKind::copy_dtod}}};
  for (const auto& [word, kind] : directions) {
    if (name.find(word) != std::string_view::npos) return kind;
  }
  return ActivityKind::copy_unknown;
}

MemoryKind memory_kind_in(std::string_view name) {
  for (const auto& [word, kind] : {std::pair("Pageable", MemoryKind::pageable),
                                   {"Pinned", MemoryKind::pinned},
                                   {"Device", MemoryKind::device},
                                   {"Array", MemoryKind::array},
                                   {"Managed", MemoryKind::managed},
                                   {"Host", MemoryKind::host},
                                   // On Intel's GPUs.
                                   {"MEMORY", MemoryKind::pageable},
                                   {"HOST", MemoryKind::pinned},
                                   {"DEVICE", MemoryKind::device},
                                   {"SHARED", MemoryKind::managed}}) {
    if (name.starts_with(word)) return kind;
  }
  return MemoryKind::unknown;
}

}  // namespace gpuprof::importing
