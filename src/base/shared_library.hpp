#pragma once

#include <dlfcn.h>

#include <string>
#include <string_view>

namespace gpuprof::inline base {

/// A vendor's library. It is never unloaded, since its threads and our hooks outlive any owner.
class SharedLibrary {
 public:
  SharedLibrary() = default;

  static SharedLibrary load(const std::string& name) { return {name, 0}; }

  /// Succeeds only if the process has the library already.
  static SharedLibrary find_loaded(const std::string& name) { return {name, RTLD_NOLOAD}; }

  /// The first loaded library whose file name starts with `prefix`. Python wheels ship copies with
  /// a hash in their names.
  static SharedLibrary find_loaded_like(std::string_view prefix);

  explicit operator bool() const { return handle_ != nullptr; }

  /// The dynamic loader's error message, after a failure.
  const std::string& error() const { return error_; }

  /// Sets `function`, to null if the symbol is missing.
  template <class Function>
  bool bind(Function*& function, const char* symbol) const {
    function = handle_ != nullptr ? reinterpret_cast<Function*>(dlsym(handle_, symbol)) : nullptr;
    if (function == nullptr) dlerror();  // or the application's next dlerror() would return it
    return function != nullptr;
  }

  /// The path of the shared object that defines `function`.
  template <class Function>
  static std::string path_of(Function* function) {
    Dl_info info{};
    const bool found = dladdr(reinterpret_cast<void*>(function), &info) != 0;
    return found && info.dli_fname != nullptr ? info.dli_fname : "";
  }

 private:
  SharedLibrary(const std::string& name, int flags)
      : handle_(dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE | flags)) {
    const char* error = handle_ == nullptr ? dlerror() : nullptr;
    if (error != nullptr) error_ = error;
  }

  void* handle_ = nullptr;
  std::string error_;
};

}  // namespace gpuprof::inline base
