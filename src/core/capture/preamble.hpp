#pragma once

#include <map>
#include <memory>
#include <set>

#include "core/capture/capture.hpp"

namespace gpuprof::core {

/// What a reader needs in order to start in the middle of a window: the definitions that later
/// records may use, the latest clock pairs, and the scopes that are open. Its size is bounded.
class Preamble {
 public:
  /// Reads a block's scopes and definitions. Each thread's blocks must come in order.
  void absorb(ThreadId thread, std::string_view records, bool with_definitions = true);

  /// Reads only a block's definitions.
  void absorb_definitions(std::string_view records);

  void write_definitions(const Capture::Visit& out) const;

  /// Writes the begin records of open scopes and ranges. `now` is no earlier than any of them.
  void write_open_scopes(const Capture::Visit& out, Stamp now) const;

  /// Writes the latest scopes and ranges that gave out a handle, since a thread may still join
  /// them. They end just before `now`. Call this before write_open_scopes.
  void write_joinable(const Capture::Visit& out, Stamp now) const;

 private:
  /// An open scope, or one that was open when a range began.
  struct Level {
    std::shared_ptr<const Level> outer;
    std::string begin;
    std::string shares;
  };
  struct OpenRange {
    ThreadId thread;
    std::shared_ptr<const Level> level;
  };
  class Stack;

  void define(RecordKind kind, std::string_view body);
  void note_joinable(RangeId id, OpenRange place);
  /// Writes the begin records of a level and of those around it. Returns how many.
  static std::size_t write_levels(const Capture::Visit& out, ThreadId thread,
                                  const Level* innermost);

  std::set<std::string, std::less<>> distinct_;
  // By kind, and then by the group and the order of their Retention.
  std::map<std::pair<RecordKind, std::uint64_t>, std::map<std::uint64_t, std::string>> newest_;
  std::map<ThreadId, std::shared_ptr<const Level>> innermost_;
  std::map<RangeId, OpenRange> ranges_;
  std::map<RangeId, OpenRange> joinable_;
  std::set<RangeId> ended_early_;  // ranges whose end was read before their begin
};

}  // namespace gpuprof::core
