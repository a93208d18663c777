// A libFuzzer target for the readers of captures and of benchmark files, and all that runs on what
// they read.
#include <gpuprof/diff.hpp>
#include <gpuprof/expect.hpp>

#include <cstdlib>
#include <cstring>
#include <nlohmann/json.hpp>

#include "analysis/aggregate/streaming_aggregator.hpp"
#include "core/capture/capture_layout.hpp"
#include "report/profile_data.hpp"
#include "reporting.hpp"

namespace {

namespace layout = gpuprof::core::layout;

/// Makes the checksums right, or hardly any mutation would get past them.
void reseal(std::string& file) {
  layout::BlockHeader header{};
  for (std::size_t at = layout::file_header_size; at + sizeof header <= file.size();
       at += sizeof header + header.size) {
    std::memcpy(&header, &file[at], sizeof header);
    header.body_crc =
        gpuprof::crc32(std::string_view(file).substr(at + sizeof header, header.size));
    header.header_crc = header.computed_crc();
    std::memcpy(&file[at], &header, sizeof header);
  }
}

/// Folds at every chance, which a file of this size would otherwise never do.
gpuprof::Profile folded(const gpuprof::Profile& profile) {
  gpuprof::core::Captures totals;
  const auto data = gpuprof::detail::ProfileData::of(profile);
  for (const auto& window : data->windows()) {
    gpuprof::analysis::StreamingAggregator folder({1, 16, 16});
    window->for_each_block(
        [&](auto thread, std::string_view records) { folder.append(thread, records); });
    totals.push_back(std::move(folder).finish(std::nullopt).to_capture());
  }
  return gpuprof::detail::ProfileData::make_profile(totals);
}

void compare_with_itself(const std::string& path) {
  const gpuprof::Diff found = gpuprof::diff_files(path, path, {.fail_on_launches = true});
  const bool steers_terminal = (found.text() + found.markdown()).find('\x1b') != std::string::npos;
  if (steers_terminal || found.exit_status() == 1 || !nlohmann::json::accept(found.json()))
    std::abort();
}

void ask_predicates(const gpuprof::Profile& profile) {
  using namespace gpuprof::expect;
  const Predicate all = launches(1) && uses_streams(1) && has_grid({1}) && synchronises(1) &&
                        takes_under(std::chrono::seconds(1));
  (all || each_call(all)).check(profile);
}

void read_and_report(const std::string& file) {
  gpuprof::Profile profile;
  try {
    const std::string path = test::file_with(file);
    compare_with_itself(path);
    profile = gpuprof::Profile::load(path);
  } catch (const gpuprof::Error&) {
    return;
  }
  ask_predicates(profile);
  profile += folded(profile);
  ask_predicates(profile);
  test::check_reports(profile);
  profile.scope(gpuprof::ScopePath{});
  profile.scope_calls();
  profile.waits();
  profile.allocations();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string file(data, data + size);
  if (size % 8 != 0 && !file.starts_with('{')) reseal(file);
  read_and_report(file);
  return 0;
}
