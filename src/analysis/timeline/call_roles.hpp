// What a vendor's call does, as far as its name says.
#pragma once

#include <string_view>

#include "analysis/timeline/timeline.hpp"

namespace gpuprof::analysis {

struct CallRole {
  bool copies = false;
  bool asynchronous = false;
  bool synchronises = false;
  bool waits_for_device = false;  // for all of its streams
  bool polls = false;
  bool allocates = false;  // not from a stream's pool, which is cheap
  bool frees = false;
  bool compiles = false;  // or loads a module
};

CallRole role_of(std::string_view call);

/// The roles of a timeline's calls, by their position.
class CallRoles {
 public:
  explicit CallRoles(const Timeline& timeline);
  const CallRole& operator[](Index call) const { return by_name_[timeline_.calls[call].name]; }

 private:
  const Timeline& timeline_;
  std::vector<CallRole> by_name_;
};

/// By CUDA's rules, which are HIP's: a copy inside devices never waits, and an Async one waits for
/// pageable memory that it writes.
bool copy_waits(const CallRole& call, const core::LaunchConfigDef& copy);

}  // namespace gpuprof::analysis
