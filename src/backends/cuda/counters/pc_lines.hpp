// Turns program counters into lines of source, and adds up the samples of each.
#pragma once

#include <cupti_pcsampling.h>

#include <map>
#include <tuple>

#include "backends/cuda/cubins.hpp"
#include "backends/cuda/cupti_library.hpp"
#include "core/capture/pc_records.hpp"
#include "core/record/definitions.hpp"

namespace gpuprof::cuda {

struct ProgramCounter {
  std::uint64_t cubin_crc = 0;
  std::string function;  // mangled
  std::uint64_t offset = 0;

  auto operator<=>(const ProgramCounter&) const = default;
};

struct SourcePlace {
  std::string file;  // empty without line information
  std::uint64_t line = 0;
};

/// Looks lines up in the stored cubins. It needs neither a GPU nor a driver. For one thread at a
/// time. CUPTI remembers a cubin by its address, so the store must last as long as the process.
class LineFinder {
 public:
  LineFinder(const Cupti& cupti, const CubinStore& cubins);

  SourcePlace find(const ProgramCounter& counter);

 private:
  SourcePlace look_up(const ProgramCounter& counter);

  const CubinStore& store_;
  decltype(&cuptiGetCubinCrc) crc_of_ = nullptr;
  decltype(&cuptiGetSassToSourceCorrelation) correlate_ = nullptr;
  std::size_t cubins_seen_ = 0;
  std::map<std::uint64_t, std::string_view> cubins_;  // by CRC
  std::map<ProgramCounter, SourcePlace> found_;
};

/// The samples of each program counter, by the name of the stall reason.
using SampleCounts = std::map<ProgramCounter, std::map<std::string, std::uint64_t>>;

/// Writes samples as records, one for each line and reason. For one thread at a time.
class SampleWriter {
 public:
  SampleWriter(core::Sink sink, const Cupti& cupti, const CubinStore& cubins)
      : sink_(sink), definitions_(sink), lines_(cupti, cubins) {}

  void write(const SampleCounts& counts, core::Stamp time);

 private:
  core::MaybeCount checksum_of(const std::string& file);

  core::Sink sink_;
  core::Definitions definitions_;
  LineFinder lines_;
  std::map<std::string, core::MaybeCount> checksums_;
};

}  // namespace gpuprof::cuda
