#include "core/capture/capture_file.hpp"
#include "core/capture/capture_layout.hpp"

namespace gpuprof::core {

void write_captures(File& file, const Captures& windows) {
  layout::Framer framer;
  for (std::uint32_t window = 0; window < windows.size(); ++window) {
    windows[window]->for_each_block([&](ThreadId thread, std::string_view body) {
      framer.add(window, raw(thread), body);
      if (framer.bytes.size() >= std::size_t{1} << 20) {
        file.write(framer.bytes);
        framer.bytes.clear();
      }
    });
  }
  framer.end();
  file.write(framer.bytes);
}

void write_capture_file(const std::string& path, const Captures& windows) {
  write_whole_file(path, [&](File& file) { write_captures(file, windows); });
}

}  // namespace gpuprof::core
