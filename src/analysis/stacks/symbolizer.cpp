#include "analysis/stacks/symbolizer.hpp"

#include <atomic>

namespace gpuprof::analysis {
namespace {
std::atomic<Symbolizer> installed{nullptr};
}

void set_symbolizer(Symbolizer symbolizer) {
  installed = symbolizer;
}

Symbolizer symbolizer() {
  return installed;
}

}  // namespace gpuprof::analysis
