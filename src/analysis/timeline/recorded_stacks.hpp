// A timeline's call stacks as they were recorded. analysis/stacks turns them into frames.
#pragma once

#include <map>

#include "analysis/timeline/names.hpp"
#include "core/capture/stack_records.hpp"

namespace gpuprof::analysis {

struct SourceLine {
  std::string function;
  std::string file;
  std::uint64_t line = 0;
};

struct Module {
  std::string path;
  std::string build_id;

  bool operator==(const Module&) const = default;
  bool operator<(const Module& other) const {
    return std::tie(path, build_id) < std::tie(other.path, other.build_id);
  }
};

struct RecordedStacks {
  struct Location {
    Index module = no_index;
    std::uint64_t address = 0;
    /// The outermost first, and then the functions inlined there. Empty if none is stored.
    std::vector<SourceLine> lines;
  };
  struct Link {
    Index caller;  // lower than the link's own index; or no_index
    Index location;
  };
  struct CpuReading {
    std::int64_t time;
    std::int64_t cpu_ns;
  };
  struct HostSample {
    std::int64_t time;
    Index stack;
  };

  std::vector<Module> modules;
  std::vector<Location> locations;
  std::vector<Link> links;                             // a stack is the index of its innermost
  std::map<Index, std::vector<CpuReading>> cpu_times;  // of each thread, by time
  std::map<Index, std::vector<HostSample>> samples;    // likewise
};

/// Maps one window's ids to a timeline's stacks. It adds only those that are asked for.
class StackDefinitions {
 public:
  explicit StackDefinitions(RecordedStacks& stacks) : stacks_(stacks) {}

  void add(const core::ModuleDef& def);
  void add(const core::LocationDef& def);
  void add(const core::StackDef& def) { links_[def.id] = {def}; }
  void add(const core::SymbolDef& def);

  /// no_index if it is not defined.
  Index stack(core::StackId id);

 private:
  template <class Value>
  struct Entry {
    Value value;
    Index index = no_index;
  };
  struct Location {
    core::ModuleId module{};
    RecordedStacks::Location content;
  };
  Index location(core::LocationId id);

  RecordedStacks& stacks_;
  std::unordered_map<core::ModuleId, Entry<Module>> modules_;
  std::unordered_map<core::LocationId, Entry<Location>> locations_;
  std::unordered_map<core::StackId, Entry<core::StackDef>> links_;
};

}  // namespace gpuprof::analysis
