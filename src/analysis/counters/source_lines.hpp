// Adds up a profile's PC samples by kernel and line.
#pragma once

#include <gpuprof/source_lines.hpp>

#include <set>

#include "core/capture/capture.hpp"

namespace gpuprof::counters {

struct SourceLines {
  std::vector<SampledKernel> kernels;  // without what the trace knows of them
  std::vector<SampledLine> lines;
  std::set<std::string> changed_files;  // since the run, so that their text is not shown
  bool is_cut = false;                  // a window is part of a longer recording
};

/// It reads the source files that are at hand.
SourceLines source_lines_of(const core::Captures& windows, bool demangle);

/// A stall reason in a few plain words, such as "global memory". An unknown one stays as it is.
std::string words_for_stall(const std::string& reason);

/// What a warp with this stall reason is doing, in a sentence. Empty for an unknown reason.
std::string explain_stall(std::string_view reason);

}  // namespace gpuprof::counters
