#pragma once

#include <gpuprof/profile.hpp>

#include "core/capture/capture.hpp"

namespace gpuprof::cli {

/// Adds up captures and other tools' traces; "-" is standard input. With `only_totals`, a capture's
/// single events need not be kept.
Profile load_all(std::vector<std::string> files, bool only_totals);

/// The same files, as their windows.
core::Captures read_all(std::vector<std::string> files);

/// For a word that was taken for a command or a program. Empty unless it names a capture.
std::string hint_if_capture(const std::string& word);

}  // namespace gpuprof::cli
