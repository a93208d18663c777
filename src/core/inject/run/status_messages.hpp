// What the processes of a run tell `gpuprof run`, through a file in its folder.
#pragma once

#include <string>
#include <vector>

namespace gpuprof::run {

struct News {
  enum Kind : char {
    started = 's',
    file = 'f',
    only_calls = 'c',
    problem = 'p',
    timed_out = 't',
    ended = 'e'
  };

  Kind kind;
  long process;
  std::string text;
};

/// False if there is no such folder here, as on another node, or no space in it.
bool tell(const std::string& folder, News::Kind kind, const std::string& text = {});

std::vector<News> read_news(const std::string& folder);

}  // namespace gpuprof::run
