// Kernel names that fit a line, and still tell the kernels apart.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace gpuprof::formatting {

/// The terminal cells that valid UTF-8 takes, at most.
std::size_t display_width(std::string_view text);

/// Text that is too wide loses its middle, its front or its end to an ellipsis.
std::string without_middle(std::string_view text, std::size_t width);
std::string without_front(std::string_view text, std::size_t width);
std::string without_end(std::string_view text, std::size_t width);

/// The width of a short name where the line sets no limit.
inline constexpr std::size_t usual_name_width = 80;

/// The function and its functor, as in "vectorized_elementwise_kernel<CUDAFunctor_add>".
std::string short_name(const std::string& kernel);

/// Shortens the kernels of one profile together. Where two would look alike, each also shows the
/// namespace, template argument or parameter in which they differ.
class ShortNames {
 public:
  /// `mangled` serves for a name that was too long to demangle.
  void add(const std::string& kernel, const std::string& mangled = {});
  bool has(const std::string& kernel) const { return mangled_.contains(kernel); }
  const std::string& fit(const std::string& kernel, std::size_t width);

 private:
  std::map<std::string, std::string> mangled_;
  std::map<std::size_t, std::map<std::string_view, std::string>> by_width_;
};

}  // namespace gpuprof::formatting
