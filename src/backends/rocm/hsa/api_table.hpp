// ROCr's table of functions, through which each call of HSA goes, and gpuprof's wrappers in it.
#pragma once

#include <gpuprof/options.hpp>

#include <optional>
#include <type_traits>

#include "backends/rocm/hsa/abi.hpp"
#include "core/record/sink.hpp"

namespace gpuprof::rocm::hsa {

using Arguments = std::array<Word, max_arguments>;

/// The recorded call that a thread is in. Without a sink, nothing of it is recorded.
struct Caller {
  core::Sink sink;
  std::uint64_t correlation = 0;
  bool is_runtime = false;  // HIP or AMD's OpenCL is calling, whose backends record their work
};

class ApiTable {
 public:
  /// Makes the runtime's next start wrap its functions, and loads the module that it looks for.
  static void want();
  /// Why the runtime's functions are not wrapped, and will not be. `at_attach` allows for a runtime
  /// that is loading gpuprof at this moment.
  static std::optional<Diagnostic> problem(bool at_attach);
  /// Whether the runtime has ever handed over its table.
  static bool was_offered();
  static bool was_wrapped();
  /// Whether it has, or is running all the same.
  static bool is_used();

  static void open(core::Sink sink, ApiCalls calls);
  static void close() noexcept;

  /// The runtime's own function. One that its table lacks gives an error.
  static Word call(FunctionId function, const Arguments& arguments);
};

/// Whether the runtime's own function succeeds.
template <class... Args>
bool succeeds(FunctionId function, Args... args) {
  [[maybe_unused]] const auto word = []<class T>(T value) {
    if constexpr (std::is_pointer_v<T>) {
      return reinterpret_cast<Word>(value);
    } else {
      return static_cast<Word>(value);
    }
  };
  return static_cast<std::uint32_t>(ApiTable::call(function, {word(args)...})) == 0;
}

template <class T>
T* pointer_in(Word word) {
  return reinterpret_cast<T*>(word);  // NOLINT(performance-no-int-to-ptr)
}

/// While this exists, the thread's HSA calls are gpuprof's own, and pass the wrappers unseen.
class Untraced {
 public:
  Untraced();
  Untraced(const Untraced&) = delete;
  Untraced& operator=(const Untraced&) = delete;
  ~Untraced();

 private:
  bool before_;
};

}  // namespace gpuprof::rocm::hsa
