#include "analysis/counters/source_lines.hpp"

#include <algorithm>
#include <sstream>
#include <unordered_map>

#include "analysis/counters/analyses.hpp"
#include "base/crc32.hpp"
#include "core/capture/pc_records.hpp"
#include "core/device/kernel_names.hpp"

namespace gpuprof::counters {
namespace {

struct StallWords {
  std::string_view reason;
  const char* words;
};

constexpr std::array stall_words{StallWords{"barrier", "barrier"},
                                 StallWords{"branch_resolving", "branch target"},
                                 StallWords{"dispatch_stall", "dispatch conflict"},
                                 StallWords{"drain", "last stores"},
                                 StallWords{"gmma", "matrix instructions"},
                                 StallWords{"imc_miss", "constant memory"},
                                 StallWords{"lg_throttle", "memory queue full"},
                                 StallWords{"long_scoreboard", "global memory"},
                                 StallWords{"math_pipe_throttle", "math pipe full"},
                                 StallWords{"membar", "memory fence"},
                                 StallWords{"mio_throttle", "shared queue full"},
                                 StallWords{"misc", "other"},
                                 StallWords{"no_instructions", "instruction fetch"},
                                 StallWords{"not_selected", "other warps' turn"},
                                 StallWords{"selected", "executing"},
                                 StallWords{"short_scoreboard", "shared memory or SFU"},
                                 StallWords{"sleeping", "sleeping"},
                                 StallWords{"tex_throttle", "texture queue full"},
                                 StallWords{"wait", "earlier arithmetic"}};

using SamplesByReason = std::map<std::string, std::uint64_t>;

void add_samples(std::uint64_t& sum, std::uint64_t more) {
  sum += std::min(more, ~std::uint64_t{0} - sum);
}

double share_of_samples(std::uint64_t part, std::uint64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

SampleTotals sample_totals_of(const SamplesByReason& reasons) {
  SampleTotals totals;
  for (const auto& [reason, samples] : reasons) add_samples(totals.samples, samples);
  const auto& [reason, samples] =
      *std::ranges::max_element(reasons, {}, &SamplesByReason::value_type::second);
  totals.stall = words_for_stall(reason);
  totals.stall_reason = reason;
  totals.stall_share = share_of_samples(samples, totals.samples);
  return totals;
}

struct KernelSamples {
  SamplesByReason reasons;
  /// By the file and the line or, with no file, the offset.
  std::map<std::pair<std::string, std::uint64_t>, SamplesByReason> places;
};

struct SampleSums {
  void add(const core::Capture& window, bool demangle);

  std::map<std::string, KernelSamples> kernels;
  std::map<std::string, std::set<std::uint64_t>> checksums;  // that each file had during the runs
  bool is_cut = false;
};

void SampleSums::add(const core::Capture& window, bool demangle) {
  // Definitions may follow their uses, so the sums come first, and then only the strings they need.
  using core::StringId;
  std::map<std::tuple<StringId, StringId, std::uint64_t, StringId, core::MaybeCount>, std::uint64_t>
      sums;
  std::unordered_map<StringId, std::string> strings;
  bool is_slice = false;
  window.for_each<core::PcSamples, core::Slice>([&]<class Record>(const Record& record) {
    if constexpr (std::is_same_v<Record, core::Slice>) {
      is_slice = true;
    } else if (record.samples != 0) {
      add_samples(sums[{record.kernel, record.file,
                        record.file != StringId::none ? record.line : record.offset, record.stall,
                        record.file_checksum}],
                  record.samples);
      for (const StringId id : {record.kernel, record.file, record.stall})
        strings.try_emplace(id, "?");
    }
  });
  if (sums.empty()) return;
  is_cut = is_cut || is_slice;
  window.for_each<core::StringDef>([&](const core::StringDef& def) {
    if (const auto found = strings.find(def.id); found != strings.end()) found->second = def.text;
  });
  std::unordered_map<StringId, KernelSamples*> by_id;
  for (const auto& [key, samples] : sums) {
    const auto& [name, file_id, position, reason, checksum] = key;
    KernelSamples*& kernel = by_id[name];
    if (kernel == nullptr)
      kernel = &kernels[demangle ? core::demangle(strings[name]) : strings[name]];
    const std::string file = file_id != StringId::none ? strings[file_id] : "";
    add_samples(kernel->reasons[strings[reason]], samples);
    add_samples(kernel->places[{file, position}][strings[reason]], samples);
    if (checksum) checksums[file].insert(*checksum);
  }
}

/// A file that could not be read during the run is taken as it is now.
void add_text(SourceLines& result, SampleSums& sums) {
  std::map<std::string, std::vector<SampledLine*>> by_file;
  for (SampledLine& line : result.lines) {
    if (!line.file.empty()) by_file[line.file].push_back(&line);
  }
  for (const auto& [file, lines] : by_file) {
    const std::optional<std::string> content = read_regular_file(file, core::max_source_bytes);
    if (!content) continue;
    const std::set<std::uint64_t>& recorded = sums.checksums[file];
    if (recorded.size() != recorded.count(crc32(*content))) {
      result.changed_files.insert(file);
      continue;
    }
    std::vector<std::string> texts;
    std::istringstream stream(*content);
    for (std::string text; std::getline(stream, text);) texts.push_back(text);
    for (SampledLine* line : lines) {
      if (line->line == 0 || line->line > texts.size()) continue;
      std::string text = texts[line->line - 1];
      text.erase(text.find_last_not_of(" \t\r") + 1);
      line->text = text.erase(0, text.find_first_not_of(" \t"));
    }
  }
}

}  // namespace

SourceLines source_lines_of(const core::Captures& windows, bool demangle) {
  SampleSums sums;
  for (const auto& window : windows) sums.add(*window, demangle);
  SourceLines result;
  result.is_cut = sums.is_cut;
  std::uint64_t all_samples = 0;
  for (const auto& [name, kernel] : sums.kernels) {
    result.kernels.push_back({sample_totals_of(kernel.reasons), name});
    add_samples(all_samples, result.kernels.back().samples);
  }
  std::ranges::stable_sort(result.kernels, std::greater(), &SampledKernel::samples);
  for (SampledKernel& kernel : result.kernels) {
    kernel.share = share_of_samples(kernel.samples, all_samples);
    const auto first = std::ssize(result.lines);
    for (const auto& [place, reasons] : sums.kernels[kernel.name].places) {
      SampledLine line{sample_totals_of(reasons), kernel.name, place.first};
      if (line.file.empty()) {
        line.offset = place.second;
      } else {
        line.line = place.second;
      }
      line.share = share_of_samples(line.samples, kernel.samples);
      result.lines.push_back(std::move(line));
    }
    std::ranges::stable_sort(result.lines.begin() + first, result.lines.end(), std::greater(),
                             &SampledLine::samples);
  }
  add_text(result, sums);
  return result;
}

std::string words_for_stall(const std::string& reason) {
  const auto* known = std::ranges::find(stall_words, reason, &StallWords::reason);
  return known != stall_words.end() ? known->words : reason;
}

std::string explain_stall(std::string_view reason) {
  if (reason == "selected")
    return "Warps issue their instructions here, so only fewer instructions make it faster.";
  if (reason == "not_selected")
    return "Warps are ready, and the scheduler is busy with others, so only fewer instructions "
           "make it faster.";
  const char* explanation =
      explanation_of_stall(reason == "no_instructions" ? "no_instruction" : reason);
  return explanation != nullptr ? explanation : "";
}

}  // namespace gpuprof::counters
