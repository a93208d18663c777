#include "cli/inputs.hpp"

#include <unistd.h>

#include <filesystem>

#include "core/capture/capture_file.hpp"

namespace gpuprof::cli {

std::string hint_if_capture(const std::string& word) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(word, error) || access(word.c_str(), R_OK) != 0) return {};
  std::string head;
  File::open_to_read(word).read(head, core::signature_bytes);
  return core::starts_a_capture(head) ? ". To read that capture, type: gpuprof report " + word : "";
}

}  // namespace gpuprof::cli
