// Call stacks, and what was launched from them. docs/stacks.md describes how they are recorded.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gpuprof {

/// A function that was running, and the line of its call. What is not known is empty or 0.
struct StackFrame {
  std::string function;
  std::string file;
  std::uint64_t line = 0;
  std::string module = {};    ///< The path of its executable or shared library; empty for Python.
  std::uint64_t address = 0;  ///< In that file, as addr2line takes it. Only given without a line.
  bool is_library = false;    ///< It is not the user's own code.
};

/// What the calls from one place did.
struct CallTotals {
  std::int64_t gpu_ns = 0;
  std::uint64_t kernels = 0;
  std::uint64_t operations = 0;  ///< Kernels, copies and all other device work.
  std::uint64_t copied_bytes = 0;
  std::uint64_t waits = 0;  ///< The calls in which the host waited for a device.
  std::int64_t wait_ns = 0;
  std::uint64_t allocations = 0;
  std::uint64_t allocated_bytes = 0;
};

/// One line of the user's own code: the innermost such frame of some stacks.
struct CallSite : CallTotals {
  StackFrame frame;  ///< Empty for the calls whose stacks have no such frame.
  std::string name;  ///< The kernel or copy with most of its time or, without any, its API call.
};

/// One kernel, copy or API call, from one stack.
struct StackTotals : CallTotals {
  std::vector<StackFrame> frames;  ///< The outermost first.
  std::string name;
  bool is_operation = false;
  /// It is a backward operator's, and the stack is that of the forward one.
  bool is_backward = false;
};

}  // namespace gpuprof
