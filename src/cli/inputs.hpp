#pragma once

#include <string>

namespace gpuprof::cli {

/// For a word that was taken for a command or a program. Empty unless it names a capture.
std::string hint_if_capture(const std::string& word);

}  // namespace gpuprof::cli
