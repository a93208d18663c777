#include "analysis/stacks/frames.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <tuple>

#include "base/pattern.hpp"

namespace gpuprof::analysis {
namespace {

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> heads) {
  return std::ranges::any_of(heads, [&](std::string_view head) { return text.starts_with(head); });
}

std::string_view base_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

bool is_installed(std::string_view path) {
  return has_any(path, {"/site-packages/", "/dist-packages/", "/lib/python3", "/lib64/python3"}) ||
         starts_with_any(path, {"/usr/lib", "/lib/", "/lib64/", "/usr/include/", "/usr/local/lib",
                                "/usr/local/include/", "/usr/local/cuda", "/usr/local/nvidia/",
                                "/opt/rocm", "/opt/nvidia/", "/opt/intel/"});
}

bool is_library_python(std::string_view file) {
  // Notebooks name their cells in brackets too. Generated code is its generator's.
  const bool is_generated = file.starts_with('<') &&
                            !starts_with_any(file, {"<ipython-input", "<stdin>", "<python-input"});
  return is_generated || is_installed(file) ||
         has_any(file, {"/torchinductor_", "/.triton/", "/gpuprof/_"});
}

bool is_library_module(std::string_view module) {
  return module.empty() || is_installed(module) ||
         starts_with_any(base_name(module),
                         {"libgpuprof", "libc.so",     "libstdc++",   "libgomp",   "libpython",
                          "python3",    "ld-linux",    "libcuda",     "libcublas", "libcudnn",
                          "libcufft",   "libcusparse", "libcusolver", "libcurand", "libnccl",
                          "libamdhip",  "libhip",      "librocblas",  "libOpenCL", "libclblast"});
}

bool is_library_native(const StackFrame& frame) {
  // A runtime that is linked statically, and the templates of header libraries.
  return is_library_module(frame.module) || is_installed(frame.file) ||
         has_any(frame.file, {"/include/c++/", "/thrust/", "/cub/", "/cutlass/", "/include/cuda",
                              "/include/crt/", "/include/hip/", "/include/CL/", "/include/gpuprof/",
                              "tmpxft_", ".cudafe1."}) ||
         starts_with_any(function_of(frame),
                         {"std::", "thrust::", "cub::", "cl::", "gpuprof::", "__", "libcudart_"}) ||
         (frame.file.empty() &&
          starts_with_any(frame.function, {"cuda", "cublas", "hip", "_start"}));
}

}  // namespace

void mark_library_frames(std::span<StackFrame> frames) {
  // For k<<<...>>>(), nvcc calls a host function named k, which lies in the user's file and calls a
  // stub with k's mangled name.
  const auto is_nvcc_stub = [](const StackFrame& frame) {
    return has_any(frame.function, {"__device_stub__Z", "__wrapper__device_stub"});
  };
  for (std::size_t index = 0; index < frames.size(); ++index) {
    StackFrame& frame = frames[index];
    const bool is_python = frame.module.empty() && !frame.file.empty();
    // The code of `python -c` has the same name as that of an exec, but is the outermost.
    if (index == 0 && frame.file == "<string>") continue;
    frame.is_library = is_python ? is_library_python(frame.file)
                                 : is_library_native(frame) || (index + 1 < frames.size() &&
                                                                is_nvcc_stub(frames[index + 1]));
  }
}

const StackFrame* call_site_in(std::span<const StackFrame> frames) {
  const StackFrame* found = nullptr;
  for (const StackFrame& frame : frames) {
    if (!frame.is_library && (frame.line != 0 || found == nullptr || found->line == 0))
      found = &frame;
  }
  return found;
}

std::string place_of(const StackFrame& frame) {
  if (!frame.file.empty())
    return std::string(base_name(frame.file)) + ":" + std::to_string(frame.line);
  std::array<char, 16> digits{};
  char* end = std::to_chars(digits.data(), digits.data() + digits.size(), frame.address, 16).ptr;
  return std::string(base_name(frame.module)) + (frame.module.empty() ? "0x" : "+0x") +
         std::string(digits.data(), end);
}

std::string function_of(const StackFrame& frame) {
  if (frame.module.empty()) return frame.function;
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  std::string name;
  int depth = 0;
  for (std::string_view rest = frame.function; !rest.empty();) {
    if (rest.starts_with(anonymous)) {
      rest.remove_prefix(anonymous.size());
      continue;
    }
    if (depth == 0 && rest.starts_with("operator") && (name.empty() || name.ends_with("::")))
      return name.append(rest.substr(0, rest.find('(', rest.starts_with("operator()") ? 10 : 0)));
    const char next = rest.front();
    rest.remove_prefix(1);
    if (next == '<' || next == '(' || next == '[') ++depth;
    if (depth == 0 && next == ' ') {
      // What precedes a space is a return type, unless qualifiers follow.
      if (starts_with_any(rest, {"const::"}))
        rest.remove_prefix(5);
      else if (is_one_of(rest, {"const", "&", "&&", "const &"}) || rest.starts_with('['))
        break;
      else
        name.clear();
    } else if (depth == 0) {
      name += next;
    }
    if (depth > 0 && (next == '>' || next == ')' || next == ']')) --depth;
  }
  return name.empty() ? frame.function : name;
}

std::string label_of(const StackFrame& frame) {
  // GCC gives an inlined lambda no other name.
  const std::string function = frame.function == "operator()" ? "a lambda" : function_of(frame);
  return place_of(frame) + (function.empty() ? "" : " in " + function);
}

bool FrameOrder::operator()(const StackFrame& left, const StackFrame& right) const {
  const auto key = [](const StackFrame& frame) {
    return std::tie(frame.line, frame.address, frame.file, frame.function, frame.module,
                    frame.is_library);
  };
  return key(left) < key(right);
}

}  // namespace gpuprof::analysis
