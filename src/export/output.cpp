#include "export/output.hpp"

#include <gpuprof/error.hpp>

#include <algorithm>

#include "base/file.hpp"
#include "report/render/table.hpp"

namespace gpuprof::exporting {
namespace {

void write_through(Output::Sink sink, const Writing& writing) {
  Output out(std::move(sink));
  writing(out);
  out.flush();
}

}  // namespace

void write_to(const std::string& path, const Writing& writing) {
  write_whole_file(path, [&](File& file) {
    write_through([&](std::string_view bytes) { file.write(bytes); }, writing);
  });
}

void write_to(std::ostream& stream, const Writing& writing) {
  write_through(
      [&](std::string_view bytes) {
        report::write_bytes(stream, bytes);
        if (!stream.flush()) throw Error("cannot write the export: its stream has failed");
      },
      writing);
}

void Progress::show_share() {
  say("writing, " + std::to_string(100 * done_ / std::max(total_, done_)) + "% of " +
      std::to_string(total_) + " events");
}

}  // namespace gpuprof::exporting
