// Five windows around single launches, merged into one report of exactly five kernels.
#include "opencl_adder.hpp"

int main(int argc, char** argv) {
  return example::run(argc, argv, example::profile_five_windows<example::OpenClAdder>);
}
