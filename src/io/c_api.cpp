#include <gpuprof/io.h>
#include <gpuprof/io.hpp>

#include "api/c_calls.hpp"

namespace gpuprof::io {
namespace {

gpuprof_profile* load_handle(Profile (*load_paths)(const std::vector<std::string>&),
                             const char* const* paths, std::uint64_t count) {
  return api::guarded<gpuprof_profile*>(nullptr, [&] {
    std::vector<std::string> list;
    for (std::uint64_t index = 0; index < count; ++index)
      list.emplace_back(api::required(api::required(paths, "paths")[index], "a path"));
    return new gpuprof_profile{load_paths(list)};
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
  using namespace gpuprof;
  return api::guarded(GPUPROF_FAILED, [&] {
    const std::string name = api::required(path, "path");
    const std::optional<ExportFormat> chosen =
        format != nullptr ? parse_export_format(format) : export_format_of_path(name);
    if (!chosen) throw Error("the ending of " + name + " does not tell the format: give one");
    io::export_to(api::required(profile, "profile")->value, name, *chosen,
                  api::values_of(settings).export_options());
    return GPUPROF_OK;
  });
}
