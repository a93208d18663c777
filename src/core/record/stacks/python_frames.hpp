// Reads the calling thread's Python frames, without the GIL and without linking Python. They cannot
// change while the thread is inside a call, and they keep their code objects alive.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace gpuprof::core {

struct PythonFrame {
  const char* code;
  std::int64_t offset;  // of the current instruction, in bytes
  const char* address;  // of the frame; a generator keeps it while it is suspended
};

struct PythonLine {
  std::string function;
  std::string file;
  std::uint64_t line = 0;
};

class PythonInterpreter {
 public:
  /// Empty if the process has none. `problem` is then set if it has one whose layout is not known.
  static std::optional<PythonInterpreter> find(std::string& problem);

  /// The calling thread's PyThreadState, or null.
  const char* thread_state() const noexcept {
    return is_initialized_() != 0 ? thread_state_() : nullptr;
  }

  /// Fills `frames` from the innermost on, and returns how many. `state` is the calling
  /// thread's, and may be null.
  std::size_t walk(const char* state, std::span<PythonFrame> frames) const noexcept;

  /// As `walk`, for another thread. That may be running, so its memory is read through the kernel,
  /// which reports a bad address as an error. The frames' code must not be dereferenced.
  std::size_t walk_other(const char* state, std::span<PythonFrame> frames) const noexcept;

  /// Whether the offset lies inside the code, which must be alive.
  bool has_instruction(const PythonFrame& frame) const noexcept;

  /// It differs between code objects that have had the same address.
  std::uint64_t fingerprint(const PythonFrame& frame) const noexcept;

  PythonLine describe(const PythonFrame& frame) const;

  /// An address in the interpreter's own code.
  std::uintptr_t address() const { return reinterpret_cast<std::uintptr_t>(line_at_); }

  struct Layout;

 private:
  struct Characters {
    std::string_view bytes;
    std::size_t width = 1;
  };
  /// The code is null for a frame that is not a function's. It reads only the frame itself.
  PythonFrame read_frame(const char* frame) const noexcept;
  Characters characters_of(const char* string) const noexcept;
  std::string text_of(const char* string) const;

  const Layout* layout_ = nullptr;
  const char* code_type_ = nullptr;
  int (*is_initialized_)() = nullptr;
  const char* (*thread_state_)() = nullptr;
  int (*line_at_)(const char* code, int offset) = nullptr;
};

}  // namespace gpuprof::core
