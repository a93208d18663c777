// A threaded host that loads the library, as it does with a plug-in that links it.
// Usage: loading_test LIBRARY RUNS
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

namespace {

bool loads_beside_a_reader(const char* library) {
  // From here on the array is on the heap, where a second setenv would reallocate it.
  setenv("SET_BY_THE_HOST", "1", 1);
  char** const old_array = environ;
  std::vector<char*> old_entries;
  for (char** entry = environ; *entry != nullptr; ++entry) old_entries.push_back(*entry);
  old_entries.push_back(nullptr);

  static std::atomic<bool> is_reading{false};
  std::thread([] {
    while (std::getenv("NEVER_SET") == nullptr) is_reading = true;
  }).detach();
  while (!is_reading) std::this_thread::yield();
  if (dlopen(library, RTLD_NOW) == nullptr) return false;
  // A reader that was interrupted may go on in the old array at any time.
  return std::equal(old_entries.begin(), old_entries.end(), old_array) &&
         std::getenv("SET_BY_THE_HOST") != nullptr &&
         std::getenv("NVTX_INJECTION64_PATH") != nullptr && setenv("SET_LATER", "1", 1) == 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  int failures = 0;
  for (int run = std::stoi(argv[2]); run > 0; --run) {
    const pid_t child = fork();
    if (child == 0) _exit(loads_beside_a_reader(argv[1]) ? 0 : 1);
    int status = 1;
    waitpid(child, &status, 0);
    failures += status != 0 ? 1 : 0;
  }
  std::cout << failures << " of " << argv[2] << " runs failed\n";
  return failures == 0 ? 0 : 1;
}
