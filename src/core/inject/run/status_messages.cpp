#include "core/inject/run/status_messages.hpp"

#include <gpuprof/error.hpp>

#include <unistd.h>

#include <fstream>

#include "base/file.hpp"

namespace gpuprof::run {

bool tell(const std::string& folder, News::Kind kind, const std::string& text) {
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

std::vector<News> read_news(const std::string& folder) {
  std::vector<News> all;
  std::ifstream file(folder + "/news", std::ios::binary);
  for (std::string entry; std::getline(file, entry, '\0') && !file.eof();) {
    const std::size_t space = entry.find(' ');
    if (space != std::string::npos)
      all.push_back(
          {static_cast<News::Kind>(entry[0]), std::atol(&entry[1]), entry.substr(space + 1)});
  }
  return all;
}

}  // namespace gpuprof::run
