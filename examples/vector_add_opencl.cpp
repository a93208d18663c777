// Vector addition on two streams: 23 copies in, 10 one-thread kernels, 3 copies out.
#include "opencl_adder.hpp"

int main(int argc, char** argv) {
  return example::run(argc, argv, example::profile_vector_add<example::OpenClAdder>);
}
