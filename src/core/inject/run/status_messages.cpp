#include "core/inject/run/status_messages.hpp"

#include <gpuprof/error.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <fstream>

#include "base/file.hpp"

namespace gpuprof::run {

bool post_status(const std::string& folder, StatusMessage::Kind kind, const std::string& text) {
  try {
    // One write, so that the processes' entries do not mix.
    if (!folder.empty())
      File::open_to_append(folder + "/news")
          .write(static_cast<char>(kind) + std::to_string(getpid()) + ' ' + text + '\0');
    return !folder.empty();
  } catch (const Error&) {
    return false;
  }
}

void reserve_status_space(const std::string& folder) {
  const int file = open((folder + "/news").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (file < 0) return;
  fallocate(file, FALLOC_FL_KEEP_SIZE, 0, 1 << 14);
  close(file);
}

std::vector<StatusMessage> read_status_messages(const std::string& folder) {
  std::vector<StatusMessage> all;
  std::ifstream file(folder + "/news", std::ios::binary);
  for (std::string entry; std::getline(file, entry, '\0') && !file.eof();) {
    const std::size_t space = entry.find(' ');
    if (space != std::string::npos)
      all.push_back({static_cast<StatusMessage::Kind>(entry[0]), std::atol(&entry[1]),
                     entry.substr(space + 1)});
  }
  return all;
}

}  // namespace gpuprof::run
