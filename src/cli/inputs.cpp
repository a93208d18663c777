#include "cli/inputs.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "analysis/aggregate/streaming_aggregator.hpp"
#include "core/capture/capture_file.hpp"
#include "import/import.hpp"

namespace gpuprof::cli {
namespace {

/// The importers are not in the library, and it takes captures only as files.
Profile through_memory(core::Captures captures) {
  const int descriptor = memfd_create("gpuprof", MFD_CLOEXEC);
  if (descriptor < 0)
    throw Error("cannot hold the imported trace: " + std::generic_category().message(errno));
  const std::string path = "/proc/self/fd/" + std::to_string(descriptor);
  File file = File::open_to_write(path);
  core::write_captures(file, std::exchange(captures, {}));
  Profile profile = Profile::load(path);
  close(descriptor);
  return profile;
}

using Group = std::vector<std::string>;

/// Calls visit(group, its first file, that file's first bytes).
template <class Visit>
void for_each_group(std::vector<std::string> files, Visit&& visit) {
  std::ranges::replace(files, std::string("-"), std::string("/dev/stdin"));
  for (const Group& group : importing::group_files(files)) {
    File file = File::open_to_read(group.front());
    std::string head;
    file.read(head, core::signature_bytes);
    visit(group, std::move(file), std::move(head));
  }
}

bool is_foreign(const Group& group, const std::string& head) {
  return !core::starts_a_capture(head) || group.size() > 1;
}

}  // namespace

Profile load_all(std::vector<std::string> files, bool only_totals) {
  Profile total;
  for_each_group(std::move(files), [&](const Group& group, File file, std::string head) {
    if (is_foreign(group, head)) {
      total += through_memory(importing::import_files(group, std::move(file), std::move(head)));
    } else if (file.size()) {
      total += (only_totals ? Profile::load_totals : Profile::load)(group.front());
    } else if (only_totals) {  // of a pipe, which cannot be read again
      total += through_memory(analysis::read_totals(std::move(file), std::move(head)));
    } else {
      total += through_memory(core::read_capture_file(std::move(file), std::move(head)));
    }
  });
  return total;
}

core::Captures read_all(std::vector<std::string> files) {
  core::Captures all;
  for_each_group(std::move(files), [&](const Group& group, File file, std::string head) {
    const core::Captures more =
        is_foreign(group, head) ? importing::import_files(group, std::move(file), std::move(head))
                                : core::read_capture_file(std::move(file), std::move(head));
    all.insert(all.end(), more.begin(), more.end());
  });
  return all;
}

std::string hint_if_capture(const std::string& word) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(word, error) || access(word.c_str(), R_OK) != 0) return {};
  std::string head;
  File::open_to_read(word).read(head, core::signature_bytes);
  return core::starts_a_capture(head) ? ". To read that capture, type: gpuprof report " + word : "";
}

}  // namespace gpuprof::cli
