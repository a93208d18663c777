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

  /// Fills `frames` from the innermost on, and returns how many.
  std::size_t walk(std::span<PythonFrame> frames) const noexcept;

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
  Characters characters_of(const char* string) const noexcept;
  std::string text_of(const char* string) const;

  const Layout* layout_ = nullptr;
  const char* code_type_ = nullptr;
  int (*is_initialized_)() = nullptr;
  const char* (*thread_state_)() = nullptr;
  int (*line_at_)(const char* code, int offset) = nullptr;
};

}  // namespace gpuprof::core
