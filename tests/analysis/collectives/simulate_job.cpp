// Writes the files of a simulated job in which rank 5, or else the last, is late.
// Usage: simulate_job FOLDER RANKS STEPS KERNELS_IN_A_PHASE
#include <iostream>

#include "analysis/collectives/simulated_job.hpp"

int main(int argc, char** argv) {
  if (argc != 5) return 2;
  try {
    const std::size_t ranks = std::stoul(argv[2]);
    const test::SimulatedJob job({.ranks = ranks,
                                  .group_size = ranks % 16 == 0 ? 8U : 1U,
                                  .ranks_per_node = 8,
                                  .steps = std::stoul(argv[3]),
                                  .layers = std::stoul(argv[4]),
                                  .late_rank = std::min<std::size_t>(5, ranks - 1),
                                  .max_offset_s = 10,
                                  .max_drift = 5e-5});
    for (std::size_t rank = 0; rank < ranks; ++rank)
      job.ranks()[rank].profile.save(std::string(argv[1]) + "/job.rank" + std::to_string(rank) +
                                     ".gpuprof");
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
