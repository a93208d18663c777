#pragma once

#include <unistd.h>

#include <string>
#include <string_view>

#pragma GCC visibility push(default)  // the command calls these
namespace gpuprof::session {

/// Replaces nvprof's %p, %h, %q{VARIABLE} and %%. One of several ranks gets ".rankN" added, unless
/// the pattern tells ranks apart or names a pipe or device. Throws Error.
std::string expand_file_name(std::string_view pattern, pid_t process = getpid());

/// Whether it holds %p.
bool names_the_process(std::string_view pattern);

/// A pattern that means the same from any working directory, and in any child.
std::string absolute_pattern(const std::string& pattern);

}  // namespace gpuprof::session
#pragma GCC visibility pop
