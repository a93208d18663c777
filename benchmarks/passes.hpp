// What a library of passes exports to comparison/worker.py. It does not link gpuprof.
#pragma once

#include <cstdlib>

#include "checks.hpp"

#pragma GCC visibility push(default)
extern "C" {
void set_up();
const char* device();
/// How many have been launched so far.
long kernels();
/// Launches empty kernels and waits for them. Returns the nanoseconds of each.
double launches(int count);
/// CUDA's: the same for the nodes of graphs, a hundred to each.
double graph_nodes(int count);
/// OpenCL's: 1 if a command has times although its queue did not ask for them, and otherwise 0.
double has_times(int);
}
#pragma GCC visibility pop

/// No exception may reach Python.
template <class Body>
double or_exit(Body body) {
  double result = 0;
  if (const int status = example::exit_status_of([&] { result = body(); })) std::exit(status);
  return result;
}
