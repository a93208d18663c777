#include "core/record/session/file_names.hpp"

#include <gpuprof/error.hpp>

#include "support/catch.hpp"
#include "support/files.hpp"

using gpuprof::session::expand_file_name;
using test::Variable;

TEST_CASE("nvprof's patterns are replaced, and others refused") {
  const Variable job("JOB", "a%p b");
  CHECK(expand_file_name("%q{JOB}.%p.100%%", 42) == "a%p b.42.100%");
  CHECK(expand_file_name("%h").find('%') == std::string::npos);
  CHECK_THROWS_WITH(expand_file_name("%q{GPUPROF_UNSET}"),
                    has_text("GPUPROF_UNSET, which is not set"));
  for (const char* bad : {"%", "%z", "%q", "%q{JOB", ""})
    CHECK_THROWS_AS(expand_file_name(bad), gpuprof::Error);
}

TEST_CASE("a rank's name is its own, unless the pattern sees to that") {
  const Variable slurm("SLURM_PROCID", "0");
  CHECK(expand_file_name("out") == "out");
  const Variable tasks("SLURM_NTASKS", "4");
  CHECK(expand_file_name("out") == "out.rank0");
  {
    const Variable job("SLURM_JOB_ID", "7");
    const Variable submitted("SLURM_SUBMIT_DIR", "/");
    CHECK(expand_file_name("out") == "out");  // the batch script
    const Variable step("SLURM_STEP_ID", "0");
    CHECK(expand_file_name("out") == "out.rank0");
  }
  const Variable mpi("OMPI_COMM_WORLD_RANK", "3");
  const Variable local("OMPI_COMM_WORLD_LOCAL_RANK", "1");
  CHECK(expand_file_name("out") == "out.rank3");
  CHECK(expand_file_name("out.%q{OMPI_COMM_WORLD_RANK}") == "out.3");
  CHECK(expand_file_name("out.%q{OMPI_COMM_WORLD_LOCAL_RANK}") == "out.1.rank3");
  CHECK(expand_file_name("out.%p", 7) == "out.7");
  CHECK(expand_file_name("/dev/null") == "/dev/null");
}
