#include <unistd.h>

#include <filesystem>

#include "core/capture_file.hpp"
#include "core/capture_layout.hpp"

namespace gpuprof::core {
namespace {

void write_blocks(File& file, const Captures& windows) {
  std::string pending(layout::magic);
  pending.append(reinterpret_cast<const char*>(&layout::version), sizeof layout::version);

  std::uint32_t sequence = 0;
  const auto add = [&](std::uint32_t window, ThreadId thread, std::string_view body) {
    layout::BlockHeader header{layout::block_marker_value,
                               sequence++,
                               window,
                               raw(thread),
                               static_cast<std::uint32_t>(body.size()),
                               crc32(body),
                               0};
    header.header_crc = header.computed_crc();
    pending.append(header.bytes()).append(body);
    if (pending.size() >= std::size_t{1} << 20) {
      file.write(pending);
      pending.clear();
    }
  };
  for (std::uint32_t window = 0; window < windows.size(); ++window) {
    windows[window]->for_each_block(
        [&](ThreadId thread, std::string_view body) { add(window, thread, body); });
  }
  add(layout::end_of_file, ThreadId::none, {});
  file.write(pending);
}

}  // namespace

void write_capture_file(const std::string& path, const Captures& windows) {
  namespace fs = std::filesystem;
  std::error_code ignored;  // whatever is wrong with the path, opening it will say
  const fs::file_status status = fs::status(path, ignored);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    File device = File::open_to_write(path);  // a pipe or a device must not be renamed over
    write_blocks(device, windows);
    return;
  }

  fs::path target = path;
  for (int hops = 0; hops < 40 && fs::is_symlink(target, ignored); ++hops) {
    target = target.parent_path() / fs::read_symlink(target, ignored);
  }
  if (fs::exists(status)) File::open_to_write(path);  // a rename would ignore write protection
  File file = File::create_unique(target.parent_path() / ".gpuprof-", path, 0666);
  try {
    write_blocks(file, windows);
    file.replace(target);
  } catch (...) {
    unlink(file.path().c_str());
    throw;
  }
}

}  // namespace gpuprof::core
