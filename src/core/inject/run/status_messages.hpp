// What the processes of a run report to `gpuprof run`, through a file in its folder.
#pragma once

#include <string>
#include <vector>

namespace gpuprof::run {

struct StatusMessage {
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
bool post_status(const std::string& folder, StatusMessage::Kind kind, const std::string& text = {});

/// Sets disk space aside, so that a process can still say that the folder has filled up.
void reserve_status_space(const std::string& folder);

std::vector<StatusMessage> read_status_messages(const std::string& folder);

}  // namespace gpuprof::run
