#include "core/inject/got_hooks.hpp"

#include <unistd.h>

#include <sstream>

#include "base/shared_library.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

using gpuprof::SharedLibrary;
using gpuprof::core::hook_got_entry;

namespace {

constexpr int replaced = -7;

pid_t replacement() noexcept {
  return replaced;
}

struct Importer {
  explicit Importer(const char* path) : library(SharedLibrary::load(path)) {
    REQUIRE(library.bind(parent, "call_getppid"));
    REQUIRE(library.bind(self, "call_getpid"));
  }
  SharedLibrary library;
  int (*parent)() = nullptr;
  int (*self)() = nullptr;
};

struct Importers {
  ~Importers() { hook("libimporter", getppid); }
  static void hook(const char* prefix, pid_t (*function)() noexcept) {
    hook_got_entry(prefix, "getppid", reinterpret_cast<void*>(function));
  }
  Importer lazy{LAZY_IMPORTER};
  Importer relro{RELRO_IMPORTER};
};

/// The lines of /proc/self/maps for the library with the read-only table.
std::string relro_mappings() {
  std::istringstream maps(test::read_file("/proc/self/maps"));
  std::string found;
  for (std::string line; std::getline(maps, line);) {
    if (line.find("libimporter_relro") != std::string::npos) found += line + "\n";
  }
  return found;
}

}  // namespace

TEST_CASE_METHOD(Importers, "a hook redirects one symbol in either kind of table, until undone") {
  const std::string protections = relro_mappings();
  hook("libimporter", replacement);
  for (const Importer* importer : {&lazy, &relro}) {
    CHECK(importer->parent() == replaced);
    CHECK(importer->self() == getpid());
  }
  CHECK_FALSE(protections.empty());
  CHECK(relro_mappings() == protections);

  hook("libimporter", getppid);
  CHECK(lazy.parent() == getppid());
  CHECK(relro.parent() == getppid());
}

TEST_CASE_METHOD(Importers, "only the objects whose file names have the prefix are hooked") {
  hook("importer", replacement);
  CHECK(lazy.parent() == getppid());
  hook("libimporter_lazy", replacement);
  CHECK(lazy.parent() == replaced);
  CHECK(relro.parent() == getppid());
}

TEST_CASE_METHOD(Importers, "the object that holds the hooks keeps the real function") {
  hook("", replacement);
  const int theirs = relro.parent();
  const int ours = getppid();
  hook("", getppid);
  CHECK(theirs == replaced);
  CHECK(ours != replaced);
}
