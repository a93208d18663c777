// Call stacks. A stack is a chain of locations, and stacks share their outer parts.
#pragma once

#include <string_view>

#include "core/capture/record_kind.hpp"

namespace gpuprof::core {

// The bounds of one window.
inline constexpr std::size_t max_stacks = std::size_t{1} << 15;
inline constexpr std::size_t max_stack_links = std::size_t{1} << 18;
inline constexpr std::size_t max_locations = std::size_t{1} << 16;
inline constexpr std::size_t max_native_depth = 256;
inline constexpr std::size_t max_python_depth = 256;
inline constexpr std::size_t max_inlining_depth = 64;

/// The stack from which a call was made.
struct CallStack {
  SourceId source{};
  Correlation correlation{};
  StackId stack{};
  GPUPROF_TRAITS(event, by_call, detail)
  GPUPROF_RECORD(call_stack, source, correlation, stack)
};

/// How long the block's thread has been running on a CPU, by this time.
struct ThreadTime {
  Stamp time{};
  std::int64_t cpu_ns = 0;
  GPUPROF_TRAITS(event, by_time, detail)
  GPUPROF_RECORD(thread_time, time, cpu_ns)
};

/// Where the block's thread was at this time, between two of its calls.
struct StackSample {
  Stamp time{};
  StackId stack{};
  GPUPROF_TRAITS(event, by_time, detail)
  GPUPROF_RECORD(stack_sample, time, stack)
};

/// The executable, or a shared library.
struct ModuleDef {
  ModuleId id{};
  std::string_view path;
  std::string_view build_id;  // its bytes; empty if the module has none
  Retention retention() const { return {0, raw(id), max_locations}; }
  GPUPROF_TRAITS(definition, repeated, detail)
  GPUPROF_RECORD(module_def, id, path, build_id)
};

/// A call instruction in a module or, if it has a file, a line of Python.
struct LocationDef {
  LocationId id{};
  ModuleId module{};
  std::uint64_t address = 0;  // as in the module's file
  std::string_view function;
  std::string_view file;
  std::uint64_t line = 0;
  Retention retention() const { return {0, raw(id), max_locations}; }
  GPUPROF_TRAITS(definition, repeated, detail)
  GPUPROF_RECORD(location_def, id, module, address, function, file, line)
};

struct StackDef {
  StackId id{};
  StackId caller{};  // lower than `id`; none for the outermost frame
  LocationId location{};
  Retention retention() const { return {0, raw(id), max_stack_links}; }
  GPUPROF_TRAITS(definition, repeated, detail)
  GPUPROF_RECORD(stack_def, id, caller, location)
};

/// What a location in a module was found to be, after the run. Each inlined function has one.
struct SymbolDef {
  LocationId location{};
  std::uint8_t depth = 0;  // 0 for the function that was not inlined
  std::string_view function;
  std::string_view file;
  std::uint64_t line = 0;
  Retention retention() const { return {depth, raw(location), max_locations}; }
  GPUPROF_TRAITS(definition, repeated, detail)
  GPUPROF_RECORD(symbol_def, location, depth, function, file, line)
};

}  // namespace gpuprof::core
