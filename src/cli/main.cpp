#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <sstream>

#include "base/escape.hpp"
#include "cli/commands.hpp"
#include "core/capture/capture_file.hpp"
#include "options/parsing.hpp"

// The library looks for this symbol, so that the variables of a run do not make the command record
// itself.
extern "C" GPUPROF_API const int gpuprof_detail_is_command = 1;

namespace gpuprof::cli {
namespace {

bool is_on_path(const std::string& program) {
  const char* path = std::getenv("PATH");
  std::istringstream folders(path != nullptr ? path : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::error_code ignored;
    const std::filesystem::path file = std::filesystem::path(folder) / program;
    if (std::filesystem::is_regular_file(file, ignored) && access(file.c_str(), X_OK) == 0)
      return true;
  }
  return false;
}

/// The word run may be left out, as from nvprof's command lines.
bool implies_run(const std::string& first) {
  const bool about_us = first == "-h" || first == "--help" || first == "-V" || first == "--version";
  return !about_us && (first.starts_with('-') || first.find('/') != std::string::npos ||
                       (!is_subcommand(first) && is_on_path(first)));
}

int dispatch(std::vector<std::string> words) {
  if (!words.empty() && words[0] == "help") {
    words.erase(words.begin());
    words.resize(words.empty() || implies_run(words[0]) ? 0 : 1);
    words.emplace_back("--help");
  }
  const bool says_run = !words.empty() && words[0] == "run";
  if (says_run || (!words.empty() && implies_run(words[0])))
    return run_command({words.begin() + (says_run ? 1 : 0), words.end()}, says_run);
  return run_subcommand(words);
}

}  // namespace

int fail(std::string_view message, int status) {
  std::cerr << "gpuprof: " << printable(message) << '\n';
  return status;
}

void warn_of_ignored_variables() {
  for (const Diagnostic& note : options::ignored_variables())
    fail(note.message + " " + note.fix, 0);
}

std::string hint_if_file(const std::string& word) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(word, error) || access(word.c_str(), R_OK) != 0) return {};
  std::string head;
  File::open_to_read(word).read(head, core::signature_bytes);
  if (core::starts_a_capture(head)) return ". To read that capture, type: gpuprof report " + word;
  const bool is_executable = access(word.c_str(), X_OK) == 0;
  if (!is_executable && word.ends_with(".py"))
    return ". To profile that script, type: gpuprof python " + word;
  if (is_executable && word.find('/') == std::string::npos)
    return ". To profile the program in this folder, type: gpuprof ./" + word;
  return {};
}

options::Values defaults_of(options::Place command) {
  options::Values defaults;
  defaults.exporting.progress = true;
  const auto is_read = [&](const options::Option& option) {
    return (option.places & (command | options::in_run)) == command;
  };
  return options::Given::in(options::variables_in_environment(is_read)).values(defaults);
}

}  // namespace gpuprof::cli

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  try {
    return gpuprof::cli::dispatch({argv + std::min(argc, 1), argv + argc});
  } catch (const std::bad_alloc&) {
    return gpuprof::cli::fail(
        "there is not enough memory. Choose a part of the run with --start and --end, or with "
        "--scope and --pass",
        gpuprof::cli::bad_usage_or_input);
  } catch (const std::exception& error) {
    return gpuprof::cli::fail(error.what(), gpuprof::cli::bad_usage_or_input);
  }
}
