// Captures to and from the .gpuprof file of docs/file-format.md. Both calls throw gpuprof::Error.
#pragma once

#include <string>

#include "core/capture.hpp"

namespace gpuprof::core {

/// Replaces a regular file only once the new one is whole.
void write_capture_file(const std::string& path, const Captures& windows);

/// Skips what is damaged, and records that in the captures.
Captures read_capture_file(const std::string& path);

}  // namespace gpuprof::core
