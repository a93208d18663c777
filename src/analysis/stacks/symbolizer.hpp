// How libgpuprof_io.so, which has libdw, lends the first library its look-up of symbols.
#pragma once

#include "analysis/timeline/recorded_stacks.hpp"

namespace gpuprof::analysis {

/// Returns the functions at an address, the outermost first. It returns none if the module's file
/// is absent, or is another build. Any thread may call it.
using Symbolizer = std::vector<SourceLine> (*)(const Module& module, std::uint64_t address);

void set_symbolizer(Symbolizer symbolizer);

/// Null unless the process has loaded a gpuprof::io with libdw.
Symbolizer symbolizer();

}  // namespace gpuprof::analysis
