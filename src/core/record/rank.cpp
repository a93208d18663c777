#include "core/inject/environment.hpp"

#include <array>
#include <charconv>
#include <cstdlib>
#include <string_view>

namespace gpuprof::core {
namespace {

std::optional<std::uint64_t> number_in(const char* variable) {
  const char* value = std::getenv(variable);
  const std::string_view text = value != nullptr ? value : "";
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace

Rank Rank::of_this_process() {
  // RANK alone is too common a name to be taken for torchrun's.
  if (number_in("RANK") && number_in("LOCAL_RANK"))
    return {number_in("RANK"), number_in("WORLD_SIZE")};
  // The inner launchers come first: under mpirun, Slurm's variables describe the node's daemon.
  constexpr std::array<std::array<const char*, 2>, 5> launchers{
      {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
       {"PMI_RANK", "PMI_SIZE"},
       {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
       {"SLURM_PROCID", "SLURM_NTASKS"},
       {"PMIX_RANK", "PMIX_SIZE"}}};
  // A batch script has Slurm's variables too, but it is not one of the tasks.
  const bool batch_script = number_in("SLURM_JOB_ID") && !number_in("SLURM_STEP_ID") &&
                            !number_in("SLURM_STEPID") && number_in("SLURM_PROCID") == 0U &&
                            std::getenv("SLURM_SUBMIT_DIR") != nullptr;
  Rank found;
  for (const auto& [index, count] : launchers) {
    if (batch_script && std::string_view(index) == "SLURM_PROCID") continue;
    const Rank rank{number_in(index), number_in(count)};
    if (rank.index && (!found.index || (rank.index == found.index && !found.count))) found = rank;
  }
  return found;
}

}  // namespace gpuprof::core
