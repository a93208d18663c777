#include <gpuprof/io.hpp>
#include <gpuprof/options.hpp>

#include "analysis/stacks/symbolizer.hpp"
#include "report/profile_data.hpp"

namespace gpuprof::io {
namespace {

std::shared_ptr<const core::Capture> window_with_symbols(const core::Capture& window) {
  using namespace core;
  std::map<ModuleId, analysis::Module> modules;
  std::map<LocationId, std::pair<ModuleId, std::uint64_t>> locations;
  window.for_each<ModuleDef, LocationDef>([&]<class Def>(const Def& def) {
    if constexpr (std::is_same_v<Def, ModuleDef>) {
      modules[def.id] = {std::string(def.path), std::string(def.build_id)};
    } else if (def.module != ModuleId::none) {
      locations[def.id] = {def.module, def.address};
    }
  });
  Capture symbols(~std::size_t{0});
  std::string block;
  for (const auto& [id, place] : locations) {
    std::uint8_t depth = 0;
    for (const analysis::SourceLine& line :
         analysis::symbolizer()(modules[place.first], place.second))
      encode_onto(block, SymbolDef{id, depth++, line.function, line.file, line.line});
    if (block.size() >= std::size_t{1} << 16)
      symbols.append_in_memory(ThreadId::none, std::exchange(block, {}));
  }
  symbols.append_in_memory(ThreadId::none, block);
  // They go early, so that each part has them when a long window is read in parts. The first block
  // keeps its place, because it says which run wrote the file.
  auto made = std::make_shared<Capture>(Options{}.memory_bytes);
  window.for_each_block([&](ThreadId thread, std::string_view records) {
    const bool is_first = made->size() == 0;
    made->append(thread, records);
    if (is_first) made->append_all(symbols);
  });
  made->park_file();
  return made;
}

}  // namespace

Profile with_symbols(const Profile& profile) {
  if (analysis::symbolizer() == nullptr) return profile;
  core::Captures windows;
  const auto data = detail::ProfileData::of(profile);
  for (const auto& window : data->windows()) windows.push_back(window_with_symbols(*window));
  return detail::ProfileData::make_profile(std::move(windows));
}

}  // namespace gpuprof::io
