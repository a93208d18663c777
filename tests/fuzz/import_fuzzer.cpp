// A libFuzzer target for the readers of other tools' traces.
#include "import/import.hpp"
#include "report/profile_data.hpp"
#include "reporting.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string path = test::file_with({data, data + size});
  gpuprof::core::Captures captures;
  try {
    captures = gpuprof::importing::import_files({&path, 1}, gpuprof::File::open_to_read(path), {});
  } catch (const gpuprof::Error& error) {
    if (std::string_view(error.what()).find(path) == std::string_view::npos) std::abort();
    return 0;
  }
  test::check_reports(gpuprof::detail::ProfileData::make_profile(captures));
  return 0;
}
