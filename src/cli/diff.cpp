#include <gpuprof/io.hpp>

#include "cli/commands.hpp"

namespace gpuprof::cli {

int print_diff(const DiffRequest& request, std::ostream& out) {
  const options::Values values = request.given.values(defaults_of(options::in_diff));
  const Diff found = io::diff_files(request.base, request.current, values.diff);
  out << (request.format == "json"       ? found.json()
          : request.format == "markdown" ? found.markdown()
                                         : found.text());
  return found.exit_status();
}

}  // namespace gpuprof::cli
