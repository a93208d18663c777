// Starts the recording of the whole process as the library is loaded, and prints its reports.
#include "core/inject/run/process_recording.hpp"

#include "api/recorder.hpp"
#include "core/inject/run/printing.hpp"
#include "core/record/session/file_names.hpp"
#include "report/profile_data.hpp"

// Defined by the gpuprof command, which must not record itself.
extern "C" [[gnu::weak]] GPUPROF_API const int gpuprof_detail_is_command;

namespace gpuprof::api {
namespace {

void prepare_log(const run::Settings& settings) {
  run::Printer printer(settings, true);
  printer.check_log(settings.output.empty()
                        ? std::vector<std::string>()
                        : std::vector{session::expand_file_name(settings.output)});
  printer.clear_log(getpid());
}

void print_at_exit(const run::Settings& settings, const run::Output& output, bool is_first) {
  run::Printer printer(settings, false);
  const std::string path = output.path();
  if (!path.empty() && path != follow_links(session::expand_file_name(settings.output)))
    printer.inform(getpid(), "Generated result file: " + path);
  if (settings.sections.empty() || (path.empty() && !output.failure().empty()) ||
      (!output.has_work() && !is_first))
    return;
  const bool readable = !output.in_memory() && !path.empty() && !is_special_file(path);
  printer.print(getpid(),
                readable ? printer.load(path) : detail::ProfileData::make_profile(output.kept()));
}

[[gnu::constructor]] void record_if_asked() noexcept {
  if (&gpuprof_detail_is_command == nullptr)
    run::record_process_if_asked({recorder, prepare_log, print_at_exit});
}

}  // namespace
}  // namespace gpuprof::api
