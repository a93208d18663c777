// The C face of the table of options.
#include <gpuprof/gpuprof.h>

#include "api/c_calls.hpp"

gpuprof_settings* gpuprof_settings_new() {
  return gpuprof::api::guarded<gpuprof_settings*>(nullptr, [] { return new gpuprof_settings; });
}

gpuprof_status gpuprof_settings_set(gpuprof_settings* settings, const char* key,
                                    const char* value) {
  using namespace gpuprof;
  return api::guarded(GPUPROF_FAILED, [&] {
    options::Given given = api::required(settings, "settings")->given;
    const options::Option& option = options::find(api::required(key, "key"));
    if ((option.places & options::in_c) == 0) {
      throw Error(std::string(key) + " is an option of the gpuprof command alone: use " +
                  option.name(options::Spelling::flag) + " or " +
                  option.name(options::Spelling::variable));
    }
    if (value != nullptr) {
      given.add(option, value);
    } else {
      std::erase_if(given.items, [&](const auto& item) { return item.first == &option; });
    }
    given.values();  // throws for a bad value
    settings->given = std::move(given);
    return GPUPROF_OK;
  });
}

const char* gpuprof_settings_key(uint64_t index) {
  using namespace gpuprof;
  return api::guarded<const char*>(nullptr, [&]() -> const char* {
    for (const options::Option& option : options::all()) {
      if ((option.places & options::in_c) != 0 && index-- == 0) return option.key.c_str();
    }
    return nullptr;
  });
}

void gpuprof_settings_free(gpuprof_settings* settings) {
  delete settings;
}
