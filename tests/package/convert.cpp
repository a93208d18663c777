// Usage: convert TRACE OUTPUT. Another project's program, which links gpuprof::io.
#include <gpuprof/io.hpp>

#include <iostream>

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const gpuprof::Profile profile = gpuprof::io::load(arguments[1]);
  gpuprof::io::export_to(profile, arguments[2], gpuprof::ExportFormat::nvvp);
  std::cout << profile.summary();
}
