#include "core/record/session/file_names.hpp"

#include <gpuprof/error.hpp>

#include <array>
#include <cstdlib>
#include <filesystem>

#include "base/file.hpp"
#include "core/inject/environment.hpp"

namespace gpuprof::session {
namespace {

struct Expansion {
  std::string name;
  bool has_process = false;
  bool has_rank = false;
};

Expansion expand(std::string_view pattern, pid_t process = 0) {
  const auto refuse = [&](const std::string& cause) {
    throw Error("the file name \"" + std::string(pattern) + "\" " + cause);
  };
  Expansion result;
  for (std::string_view rest = pattern; !rest.empty();) {
    std::size_t used = 2;
    if (rest[0] != '%') {
      result.name += rest[0];
      used = 1;
    } else if (rest.starts_with("%%")) {
      result.name += '%';
    } else if (rest.starts_with("%p")) {
      result.name += std::to_string(process);
      result.has_process = true;
    } else if (rest.starts_with("%h")) {
      std::array<char, 256> host{};
      gethostname(host.data(), host.size() - 1);
      result.name += host.data();
    } else if (const std::size_t end = rest.find('}');
               rest.starts_with("%q{") && end != std::string_view::npos) {
      const std::string variable(rest.substr(3, end - 3));
      const char* value = std::getenv(variable.c_str());
      if (value == nullptr) refuse("needs the variable " + variable + ", which is not set");
      result.name += value != nullptr ? value : "";
      // A rank within a node is the same on every node.
      result.has_rank |= (variable.ends_with("RANK") || variable == "SLURM_PROCID") &&
                         variable.find("LOCAL") == std::string::npos &&
                         variable.find("NODE") == std::string::npos;
      used = end + 1;
    } else {
      refuse("has a % that is none of %p, %h, %q{VARIABLE} and %%");
    }
    rest.remove_prefix(used);
  }
  if (result.name.empty()) refuse("is empty");
  return result;
}

}  // namespace

std::string expand_file_name(std::string_view pattern, pid_t process) {
  const Expansion found = expand(pattern, process);
  const core::Rank rank = core::Rank::of_this_process();
  if (found.has_process || found.has_rank || !rank.has_peers() ||
      found.name.starts_with("/proc/") || is_special_file(found.name))
    return found.name;
  return found.name + ".rank" + std::to_string(*rank.index);
}

bool names_the_process(std::string_view pattern) {
  return expand(pattern).has_process;
}

std::string absolute_pattern(const std::string& pattern) {
  // These mean another file in each child.
  const std::string descriptors = "/proc/" + std::to_string(getpid()) + "/fd/";
  if (pattern == "/dev/stdout" || pattern == "/dev/stderr")
    return descriptors + (pattern.ends_with('t') ? "1" : "2");
  for (const std::string_view prefix : {"/dev/fd/", "/proc/self/fd/"}) {
    if (pattern.starts_with(prefix)) return descriptors + pattern.substr(prefix.size());
  }
  std::error_code error;
  const std::string folder = std::filesystem::current_path(error);
  if (error || expand(pattern).name.starts_with('/')) return pattern;
  std::string escaped;
  for (const char character : folder) escaped.append(character == '%' ? 2 : 1, character);
  return escaped + (folder.ends_with('/') ? "" : "/") + pattern;
}

}  // namespace gpuprof::session
