#include "analysis/timeline/recorded_stacks.hpp"

namespace gpuprof::analysis {

using namespace core;

void StackDefinitions::add(const ModuleDef& def) {
  modules_[def.id] = {{std::string(def.path), std::string(def.build_id)}};
}

void StackDefinitions::add(const LocationDef& def) {
  Location& location = locations_[def.id].value;
  location.module = def.module;
  location.content.address = def.address;
  if (!def.file.empty())
    location.content.lines = {{std::string(def.function), std::string(def.file), def.line}};
}

void StackDefinitions::add(const SymbolDef& def) {
  if (def.depth >= max_inlining_depth) return;
  std::vector<SourceLine>& lines = locations_[def.location].value.content.lines;
  if (lines.size() <= def.depth) lines.resize(def.depth + 1U);
  lines[def.depth] = {std::string(def.function), std::string(def.file), def.line};
}

Index StackDefinitions::location(LocationId id) {
  auto& [location, index] = locations_[id];
  if (index != no_index) return index;
  if (const auto module = modules_.find(location.module); module != modules_.end()) {
    if (module->second.index == no_index)
      module->second.index = add_to(stacks_.modules, std::move(module->second.value));
    location.content.module = module->second.index;
  }
  return index = add_to(stacks_.locations, std::move(location.content));
}

Index StackDefinitions::stack(StackId id) {
  if (id == StackId::none) return no_index;
  Index caller = no_index;
  std::vector<Entry<StackDef>*> missing;  // the innermost first
  for (auto link = links_.find(id); link != links_.end();) {
    auto& [def, index] = link->second;
    if ((caller = index) != no_index) break;
    missing.push_back(&link->second);
    // Ids fall outwards, so a damaged file cannot make this a cycle.
    link = def.caller < def.id ? links_.find(def.caller) : links_.end();
  }
  for (; !missing.empty(); missing.pop_back()) {
    caller = missing.back()->index =
        add_to(stacks_.links, {caller, location(missing.back()->value.location)});
  }
  return caller;
}

}  // namespace gpuprof::analysis
