// Kinds of copies and of memory, as other tools spell them.
#pragma once

#include <gpuprof/kinds.hpp>

#include <string_view>

namespace gpuprof::importing {

/// The direction in a name such as "memcpyHtoDasync" or "MEMORY_COPY_HOST_TO_DEVICE".
ActivityKind copy_kind_in(std::string_view name);
/// Parses "Pageable", "Device Static" and the like.
MemoryKind memory_kind_in(std::string_view name);

}  // namespace gpuprof::importing
