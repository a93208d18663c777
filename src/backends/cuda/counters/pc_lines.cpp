#include "backends/cuda/counters/pc_lines.hpp"

#include <elf.h>

#include <array>
#include <cstdlib>
#include <filesystem>

#include "backends/cuda/counters/profiler_api.hpp"
#include "base/crc32.hpp"
#include "base/file.hpp"

namespace gpuprof::cuda {
namespace {

/// The least that CUPTI takes for a cubin. It is static, because CUPTI caches cubins by address.
constexpr struct EmptyCubin {
  Elf64_Ehdr header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, 1},
                    .e_type = ET_EXEC,
                    .e_machine = EM_CUDA,
                    .e_version = EV_CURRENT,
                    .e_shoff = sizeof(Elf64_Ehdr),
                    .e_ehsize = sizeof(Elf64_Ehdr),
                    .e_phentsize = sizeof(Elf64_Phdr),
                    .e_shentsize = sizeof(Elf64_Shdr),
                    .e_shnum = 2,
                    .e_shstrndx = 1};
  std::array<Elf64_Shdr, 2> sections{{{},
                                      {.sh_type = SHT_STRTAB,
                                       .sh_offset = sizeof(Elf64_Ehdr) + 2 * sizeof(Elf64_Shdr),
                                       .sh_size = 8}}};
  std::array<char, 8> section_names{};
} empty_cubin;

}  // namespace

LineFinder::LineFinder(const Cupti& cupti, const CubinStore& cubins) : store_(cubins) {
  cupti.library.bind(crc_of_, "cuptiGetCubinCrc");
  if (!cupti.library.bind(correlate_, "cuptiGetSassToSourceCorrelation")) return;
  // CUPTI makes its cache at the first look-up, and destroys it at exit. A look-up after that
  // fails or crashes, so the cache is made now, and the recording ends before it does.
  CUpti_GetSassToSourceCorrelationParams nothing{.size = CUpti_GetSassToSourceCorrelationParamsSize,
                                                 .cubin = &empty_cubin,
                                                 .functionName = "",
                                                 .cubinSize = sizeof empty_cubin};
  const ProfilerApi::InFlight in_flight;
  correlate_(&nothing);
  precede_profiler_at_exit(core::Vendor::cupti_line_tables);
}

SourcePlace LineFinder::find(const ProgramCounter& counter) {
  if (crc_of_ == nullptr || correlate_ == nullptr) return {};
  if (const auto known = found_.find(counter); known != found_.end()) return known->second;
  try {
    const ProfilerApi::InFlight in_flight;
    return look_up(counter);
  } catch (const CounterError&) {
    return {};  // The process is exiting, which the sampler reports.
  }
}

SourcePlace LineFinder::look_up(const ProgramCounter& counter) {
  for (const std::string_view cubin : store_.after(cubins_seen_)) {
    CUpti_GetCubinCrcParams crc{CUpti_GetCubinCrcParamsSize, cubin.size(), cubin.data(), 0};
    if (crc_of_(&crc) == CUPTI_SUCCESS) cubins_.emplace(std::uint64_t{crc.cubinCrc}, cubin);
    ++cubins_seen_;
  }
  const auto cubin = cubins_.find(counter.cubin_crc);
  if (cubin == cubins_.end()) return {};

  CUpti_GetSassToSourceCorrelationParams source{.size = CUpti_GetSassToSourceCorrelationParamsSize,
                                                .cubin = cubin->second.data(),
                                                .functionName = counter.function.c_str(),
                                                .cubinSize = cubin->second.size(),
                                                .pcOffset = counter.offset};
  const CUptiResult result = correlate_(&source);
  using Text = std::unique_ptr<char, void (*)(void*)>;
  const Text file(source.fileName, std::free);
  const Text folder(source.dirName, std::free);
  SourcePlace place;
  // An instruction without a line gives success, and no file.
  if (result == CUPTI_SUCCESS && file && source.lineNumber != 0)
    place = {std::filesystem::path(folder ? folder.get() : "") / file.get(), source.lineNumber};
  constexpr std::size_t max_remembered = std::size_t{1} << 17;
  if (found_.size() == max_remembered) found_.clear();
  return found_[counter] = place;
}

core::MaybeCount SampleWriter::checksum_of(const std::string& file) {
  const auto [entry, added] = checksums_.try_emplace(file);
  if (!added) return entry->second;
  if (const auto text = read_regular_file(file, core::max_source_bytes))
    entry->second = crc32(*text);
  return entry->second;
}

void SampleWriter::write(const SampleCounts& counts, core::Stamp time) {
  // The kernel, the file, the line or else the offset, and the reason.
  std::map<std::tuple<std::string_view, std::string, std::uint64_t, std::string_view>,
           std::uint64_t>
      sums;
  for (const auto& [counter, by_reason] : counts) {
    const SourcePlace place = lines_.find(counter);
    for (const auto& [reason, samples] : by_reason)
      sums[{counter.function, place.file, place.file.empty() ? counter.offset : place.line,
            reason}] += samples;
  }
  for (const auto& [key, samples] : sums) {
    const auto& [kernel, file, position, reason] = key;
    core::PcSamples record{time, sink_.source, definitions_.string(kernel),
                           definitions_.string(reason), samples};
    if (file.empty()) {
      record.offset = position;
    } else {
      record.file = definitions_.string(file);
      record.line = position;
      record.file_checksum = checksum_of(file);
    }
    constexpr auto none = core::StringId::none;
    if (record.kernel == none || record.stall == none || (record.file == none && !file.empty())) {
      sink_.drop(core::LossCause::links);
    } else {
      sink_.write(record);
    }
  }
}

}  // namespace gpuprof::cuda
