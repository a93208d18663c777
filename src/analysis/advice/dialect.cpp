#include "analysis/advice/dialect.hpp"

#include "base/pattern.hpp"

namespace gpuprof::advice {

Dialect::Dialect(const analysis::Timeline& timeline) {
  for (analysis::Index index = 0; index < timeline.names.size() && framework_ == nullptr; ++index) {
    const std::string& name = timeline.names[index];
    if (has_any(name, {"at::native::", "aten::", "triton_poi_", "triton_red_"}))
      framework_ = &Wording::pytorch;
    if (has_any(name, {"XlaModule"})) framework_ = &Wording::jax;
  }
  if (timeline.configs.empty()) return;
  const std::string& backend = timeline.names[timeline.configs.front().backend];
  if (backend == "cuda") backend_ = &Wording::cuda;
  if (backend == "rocm") backend_ = &Wording::hip;
  if (backend == "opencl") backend_ = &Wording::opencl;
}

std::string Dialect::word(const Wording& wording) const {
  for (const auto choice : {framework_, backend_}) {
    if (choice != nullptr && wording.*choice != nullptr) return wording.*choice;
  }
  return wording.any;
}

}  // namespace gpuprof::advice
