#include <gpuprof/io.h>
#include <gpuprof/io.hpp>

#include "api/c_calls.hpp"

namespace gpuprof::io {
namespace {

gpuprof_profile* load_handle(Profile (*load_paths)(const std::vector<std::string>&),
                             const char* const* paths, std::uint64_t count) {
  return api::guarded<gpuprof_profile*>(nullptr, [&] {
    const auto list = api::items_in(paths, count, "paths");
    return new gpuprof_profile{load_paths({list.begin(), list.end()})};
  });
}

}  // namespace
}  // namespace gpuprof::io

gpuprof_profile* gpuprof_io_load(const char* const* paths, uint64_t count) {
  return gpuprof::io::load_handle(gpuprof::io::load, paths, count);
}

gpuprof_profile* gpuprof_io_load_totals(const char* const* paths, uint64_t count) {
  return gpuprof::io::load_handle(gpuprof::io::load_totals, paths, count);
}

gpuprof_status gpuprof_io_export(const gpuprof_profile* profile, const char* path,
                                 const char* format) {
  return gpuprof_io_export_with(profile, path, format, nullptr);
}

gpuprof_status gpuprof_io_export_with(const gpuprof_profile* profile, const char* path,
                                      const char* format, const gpuprof_settings* settings) {
  char* notes = gpuprof_io_export_with_notes(profile, path, format, settings);
  const gpuprof_status status = notes != nullptr ? GPUPROF_OK : GPUPROF_FAILED;
  gpuprof_string_free(notes);
  return status;
}

char* gpuprof_io_export_with_notes(const gpuprof_profile* profile, const char* path,
                                   const char* format, const gpuprof_settings* settings) {
  using namespace gpuprof;
  return api::guarded<char*>(nullptr, [&] {
    const std::string name = api::required(path, "path");
    const std::optional<ExportFormat> chosen =
        format != nullptr ? parse_export_format(format) : export_format_of_path(name);
    if (!chosen) throw Error("the ending of " + name + " does not tell the format: give one");
    std::string lines;
    for (const std::string& note :
         io::export_to(api::required(profile, "profile")->value, name, *chosen,
                       api::values_of(settings).export_options()))
      lines.append(note).push_back('\n');
    return api::copy_for_caller(lines);
  });
}

gpuprof_profile* gpuprof_io_with_symbols(const gpuprof_profile* profile) {
  using namespace gpuprof;
  return api::guarded<gpuprof_profile*>(nullptr, [&] {
    return new gpuprof_profile{io::with_symbols(api::required(profile, "profile")->value)};
  });
}

gpuprof_result* gpuprof_io_diff_files(const char* base, const char* current,
                                      const gpuprof_settings* settings) {
  using namespace gpuprof;
  return api::guarded<gpuprof_result*>(nullptr, [&] {
    return api::new_result(io::diff_files(api::required(base, "base"),
                                          api::required(current, "current"),
                                          api::values_of(settings).diff));
  });
}
