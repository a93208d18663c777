#include "core/record/stacks/python_frames.hpp"

#include <dlfcn.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

namespace gpuprof::core {

/// Offsets and sizes in bytes, from the headers of CPython's 64-bit builds with the GIL. They do
/// not change within a minor version.
struct PythonInterpreter::Layout {
  std::string_view version;
  // The sizes that the types `code`, `str` and `frame` state. Any other build differs in these.
  std::array<std::int64_t, 3> type_sizes;
  int state_frame;    // in PyThreadState: the frame, or the _PyCFrame that has it
  int c_frame_frame;  // in _PyCFrame; -1 without one
  int frame_previous;
  int frame_code;
  int frame_instruction;  // a pointer; in 3.10, an index of two-byte units
  int frame_owner;        // -1 if every frame is a real one
  int code_instructions;  // -1 in 3.10
  int code_version;       // -1 before 3.12
  int code_first_line;
  int code_file;
  int code_name;
  int ascii_header;  // of a str
  int wide_header;
};

namespace {

// clang-format off
constexpr std::array<PythonInterpreter::Layout, 5> layouts{{
    {"3.10.", {176, 80, 360}, 24, -1, 24, 32, 96, -1,  -1, -1, 40, 104, 112, 48, 72},
    {"3.11.", {184, 80, 120}, 56,  8, 48, 32, 56, -1, 184, -1, 72, 112, 128, 48, 72},
    {"3.12.", {192, 64, 120}, 56,  0,  8,  0, 56, 70, 192, 92, 68, 112, 128, 40, 56},
    {"3.13.", {200, 64, 136}, 72, -1,  8,  0, 56, 70, 200, 92, 68, 112, 128, 40, 56},
    {"3.14.", {208, 64, 152}, 72, -1,  8,  0, 56, 74, 208, 92, 68, 112, 128, 40, 56}}};
// clang-format on

// These are the same in all of those versions.
constexpr int object_type = 8;
constexpr int object_size = 16;  // of a code object, in two-byte units
constexpr int type_size = 32;
constexpr int string_length = 16;
constexpr int string_state = 32;
constexpr char first_internal_owner = 3;  // such a frame only marks an entry into the interpreter

template <class T = const char*>
T field(const char* object, int offset) {
  T value{};
  std::memcpy(static_cast<void*>(&value), object + offset, sizeof value);
  return value;
}

template <class T = const char>
T* symbol(const char* name) {
  void* found = dlsym(RTLD_DEFAULT, name);
  if (found == nullptr) dlerror();  // or the program's next dlerror() would return it
  return reinterpret_cast<T*>(found);
}

void append_utf8(std::string& text, std::uint32_t point) {
  // Python stands a lone surrogate in for each byte of a file's name that is not UTF-8.
  if (point < 0x80 || (point >= 0xdc80 && point <= 0xdcff))
    return text.push_back(static_cast<char>(point));
  const int tail = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  text.push_back(static_cast<char>((0xff80U >> tail) | (point >> (6 * tail))));
  for (int shift = 6 * (tail - 1); shift >= 0; shift -= 6)
    text.push_back(static_cast<char>(0x80U | ((point >> shift) & 0x3fU)));
}

}  // namespace

std::optional<PythonInterpreter> PythonInterpreter::find(std::string& problem) {
  const auto get_version = symbol<const char*()>("Py_GetVersion");
  if (get_version == nullptr) return std::nullopt;
  const std::string_view description = get_version();
  const std::string_view version = description.substr(0, description.find(' '));
  const auto* layout = std::ranges::find_if(
      layouts, [&](const Layout& known) { return version.starts_with(known.version); });
  PythonInterpreter python;
  python.layout_ = layout;
  python.code_type_ = symbol("PyCode_Type");
  python.is_initialized_ = symbol<int()>("Py_IsInitialized");
  python.thread_state_ = symbol<const char*()>("PyGILState_GetThisThreadState");
  python.line_at_ = symbol<int(const char*, int)>("PyCode_Addr2Line");
  const auto size_of = [](const char* type_name) {
    const char* type = symbol(type_name);
    return type != nullptr ? field<std::int64_t>(type, type_size) : 0;
  };
  const bool is_final_release = version.find_first_not_of("0123456789.") == std::string_view::npos;
  const bool is_debug_build = symbol("_Py_RefTotal") != nullptr;
  if (layout != layouts.end() && is_final_release && !is_debug_build &&
      python.is_initialized_ != nullptr && python.thread_state_ != nullptr &&
      python.line_at_ != nullptr &&
      layout->type_sizes ==
          std::array{size_of("PyCode_Type"), size_of("PyUnicode_Type"), size_of("PyFrame_Type")})
    return python;
  problem = "The layout of this Python's frames (" + std::string(version) + ") is not known.";
  return std::nullopt;
}

inline PythonFrame PythonInterpreter::read_frame(const char* frame) const noexcept {
  const Layout& layout = *layout_;
  if (layout.frame_owner >= 0 && field<char>(frame, layout.frame_owner) >= first_internal_owner)
    return {};
  const char* code = field(frame, layout.frame_code);
  code -= reinterpret_cast<std::uintptr_t>(code) & 1U;  // from 3.14 on, the pointer has a tag
  if (layout.code_instructions < 0)
    return {code, std::int64_t{2} * field<int>(frame, layout.frame_instruction), frame};
  return {
      code,
      static_cast<std::int64_t>(field<std::uintptr_t>(frame, layout.frame_instruction) -
                                reinterpret_cast<std::uintptr_t>(code) - layout.code_instructions),
      frame};
}

std::size_t PythonInterpreter::walk(const char* state,
                                    std::span<PythonFrame> frames) const noexcept {
  if (state == nullptr) return 0;
  const Layout& layout = *layout_;
  const char* frame = field(state, layout.state_frame);
  if (frame != nullptr && layout.c_frame_frame >= 0) frame = field(frame, layout.c_frame_frame);
  std::size_t count = 0;
  for (; frame != nullptr && count < frames.size(); frame = field(frame, layout.frame_previous)) {
    const PythonFrame found = read_frame(frame);
    if (found.code == nullptr) continue;
    // The outer frames' code has left the cache. This way, all of it is fetched at once.
    for (const int offset : {object_type, layout.code_first_line, layout.code_version})
      __builtin_prefetch(found.code + offset);
    frames[count++] = found;
  }
  // The interpreter's own code objects, such as the one that ends __init__, have no lines.
  const auto is_internal = [&](const PythonFrame& one) {
    return field(one.code, object_type) != code_type_ ||
           field<int>(one.code, layout.code_first_line) == 0;
  };
  const auto walked = frames.first(count);
  return std::remove_if(walked.begin(), walked.end(), is_internal) - walked.begin();
}

std::size_t PythonInterpreter::walk_other(const char* state,
                                          std::span<PythonFrame> frames) const noexcept {
  const Layout& layout = *layout_;
  std::array<char, 104> copy{};
  const auto fetch = [&, process = getpid()](const char* address, int last_field) {
    const std::size_t size = last_field + sizeof address;
    const iovec to{copy.data(), size};
    const iovec from{const_cast<char*>(address), size};  // NOLINT(*-const-cast): it is only read
    return process_vm_readv(process, &to, 1, &from, 1, 0) == static_cast<ssize_t>(size);
  };
  if (!fetch(state, layout.state_frame)) return 0;
  const char* frame = field(copy.data(), layout.state_frame);
  if (layout.c_frame_frame >= 0) {
    if (!fetch(frame, layout.c_frame_frame)) return 0;
    frame = field(copy.data(), layout.c_frame_frame);
  }
  const int last_field =
      std::max({layout.frame_previous, layout.frame_instruction, layout.frame_owner - 7});
  std::size_t count = 0;
  // Frames that change under us can form a cycle, so the steps are bounded too.
  for (std::size_t step = 0; frame != nullptr; ++step) {
    if (step == frames.size() || !fetch(frame, last_field)) return 0;
    if (const PythonFrame found = read_frame(copy.data()); found.code != nullptr)
      frames[count++] = found;
    frame = field(copy.data(), layout.frame_previous);
  }
  return count;
}

bool PythonInterpreter::has_instruction(const PythonFrame& frame) const noexcept {
  // In 3.10 the code has no size of its own, and PyCode_Addr2Line accepts any offset.
  const std::int64_t size = layout_->code_instructions < 0
                                ? std::numeric_limits<int>::max()
                                : 2 * field<std::int64_t>(frame.code, object_size);
  return frame.offset >= 0 && frame.offset < size;
}

std::uint64_t PythonInterpreter::fingerprint(const PythonFrame& frame) const noexcept {
  const Layout& layout = *layout_;
  const auto first_line = field<std::uint32_t>(frame.code, layout.code_first_line);
  if (layout.code_version >= 0)
    return std::uint64_t{field<std::uint32_t>(frame.code, layout.code_version)} << 32 | first_line;
  const auto hash_of = [&](int offset) {
    return std::hash<std::string_view>{}(characters_of(field(frame.code, offset)).bytes);
  };
  return hash_of(layout.code_file) * 31 + hash_of(layout.code_name) + first_line;
}

PythonInterpreter::Characters PythonInterpreter::characters_of(const char* string) const noexcept {
  // From its lowest bit on, the state has `interned` (2 bits), `kind` (3), `compact` and `ascii`.
  const auto state = field<std::uint8_t>(string, string_state);
  const std::size_t width = (state >> 2U) & 7U;
  const bool is_compact = (state & 0x20U) != 0;
  if (!is_compact) return {"?"};  // an instance of a subclass of str
  const int header = (state & 0x40U) != 0 ? layout_->ascii_header : layout_->wide_header;
  constexpr std::size_t most_characters = 1024;
  const auto length = std::min(field<std::size_t>(string, string_length), most_characters);
  return {{string + header, length * width}, width};
}

std::string PythonInterpreter::text_of(const char* string) const {
  const auto [bytes, width] = characters_of(string);
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += width) {
    std::uint32_t point = 0;
    std::memcpy(&point, &bytes[at], std::min(width, sizeof point));
    append_utf8(text, point);
  }
  return text;
}

PythonLine PythonInterpreter::describe(const PythonFrame& frame) const {
  // This function only reads the code object's table of lines.
  const int line = line_at_(frame.code, static_cast<int>(frame.offset));
  return {text_of(field(frame.code, layout_->code_name)),
          text_of(field(frame.code, layout_->code_file)),
          static_cast<std::uint64_t>(std::max(line, 0))};
}

}  // namespace gpuprof::core
