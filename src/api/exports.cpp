#include <gpuprof/profile.hpp>

#include "api/profile_data.hpp"
#include "export/writers.hpp"

namespace gpuprof {
namespace {

exporting::Writing writing(const Profile& profile, ExportFormat format,
                           const ExportOptions& options) {
  return [data = detail::ProfileData::of(profile), format, &options](exporting::Output& out) {
    exporting::write_export(data->windows(), format, options, out);
  };
}

}  // namespace

void Profile::export_to(const std::string& path, ExportFormat format,
                        const ExportOptions& options) const {
  exporting::write_to(path, writing(*this, format, options));
}

void Profile::export_to(std::ostream& out, ExportFormat format,
                        const ExportOptions& options) const {
  exporting::write_to(out, writing(*this, format, options));
}

}  // namespace gpuprof
