// What PyTorch's process groups say about the kernels of NCCL and RCCL.
#pragma once

#include "import/imported_window.hpp"
#include "import/parsing/json_records.hpp"

namespace gpuprof::importing {

/// A kernel is described by its own arguments, or by those of its operator, which may come later.
class KinetoCollectives {
 public:
  /// Takes a `record_param_comms` operator.
  void take_operator(const JsonRecord& event, const ImportedWindow& window);
  void take_kernel(const JsonRecord& event, ImportedWindow& window);
  /// Call this once the windows know their ranks.
  void finish();

 private:
  struct Description {
    core::Collective record;
    std::string group_name;
    std::string group_ranks;  // global ranks, as in "[0, 8, 16]"
    core::MaybeCount global_peer;
  };
  struct Kernel {
    ImportedWindow* window;
    core::Correlation correlation;
    core::MaybeCount operator_id;
    std::optional<Description> description;
  };

  static std::optional<Description> description_in(const JsonRecord& event);

  std::map<std::pair<const ImportedWindow*, core::MaybeCount>, Description> operators_;
  std::vector<Kernel> kernels_;
};

}  // namespace gpuprof::importing
