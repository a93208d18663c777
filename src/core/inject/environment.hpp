// The variables through which drivers, loaders and NVTX find a tool, and launchers give a rank.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#pragma GCC visibility push(default)  // the command calls these
namespace gpuprof::core {

inline constexpr const char* cuda_tool_variable = "CUDA_INJECTION64_PATH";
inline constexpr const char* nvtx_tool_variable = "NVTX_INJECTION64_PATH";
inline constexpr const char* opencl_layers_variable = "OPENCL_LAYERS";

/// Empty if the variable is not set.
std::string_view value_of(const char* variable);

/// Sets a variable, or without a value removes it. Other threads may read the environment
/// meanwhile.
void set_variable(const std::string& variable, const std::optional<std::string>& value);

/// The real path of the file that holds this code. Empty if another copy of libgpuprof was loaded
/// first, since that one is the process's recorder.
std::string own_library_path();

/// The library that a variable names, unless it is a copy of libgpuprof.
std::string other_tool_in(const char* variable);

/// The name of another tool that will take CUPTI when CUDA starts; empty if there is none.
std::string other_cuda_tool();

/// Makes a variable name `library`, unless it names another tool.
void offer_as_tool(const char* variable, const std::string& library);

/// Puts `library` last in a list with colons, in place of any other copy of it.
void offer_in_list(const char* variable, const std::string& library);

/// Adds `module` to the tools that AMD's HSA runtime loads, unless a copy of it is among them.
void offer_as_hsa_tool(const std::string& module);

/// This process's place in a parallel job, as its launcher's variables give it.
struct Rank {
  std::optional<std::uint64_t> index;
  std::optional<std::uint64_t> count;

  static Rank of_this_process();

  bool has_peers() const { return index && (*index != 0 || count.value_or(1) > 1); }
};

}  // namespace gpuprof::core
#pragma GCC visibility pop
