#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "backends/cuda/cupti_library.hpp"

namespace gpuprof::cuda {

/// The names of the runtime's and the driver's calls, as a programmer spells them.
class CallNames {
 public:
  explicit CallNames(const Cupti& cupti);

  /// Empty for an id that the loaded CUPTI does not know.
  std::string_view of(CUpti_ActivityKind kind, CUpti_CallbackId id) const;

  const std::vector<std::string>& of_driver() const { return driver_; }

  /// The call that CUDA 13's runtime adds to every launch while it is traced; 0 if unknown.
  CUpti_CallbackId kernel_name_query() const { return kernel_name_query_; }

 private:
  std::vector<std::string> runtime_;
  std::vector<std::string> driver_;
  CUpti_CallbackId kernel_name_query_ = 0;
};

}  // namespace gpuprof::cuda
