#include "export/output.hpp"

#include <gpuprof/error.hpp>

#include "base/file.hpp"
#include "report/render/table.hpp"

namespace gpuprof::exporting {

void write_to(const Destination& destination, const std::function<void(Output&)>& write) {
  const auto write_through = [&](Output::Sink sink) {
    Output out(std::move(sink));
    write(out);
    out.flush();
  };
  if (const auto* path = std::get_if<std::string>(&destination)) {
    return write_whole_file(*path, [&](File& file) {
      write_through([&](std::string_view bytes) { file.write(bytes); });
    });
  }
  write_through([&stream = *std::get<std::ostream*>(destination)](std::string_view bytes) {
    report::write_bytes(stream, bytes);
    if (!stream.flush()) throw Error("cannot write the export: its stream has failed");
  });
}

}  // namespace gpuprof::exporting
