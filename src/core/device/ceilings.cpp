#include "core/device/ceilings.hpp"

#include <gpuprof/error.hpp>

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/crc32.hpp"
#include "base/pattern.hpp"
#include "core/capture/capture_file.hpp"

namespace gpuprof {

const char* to_string(Resource resource) noexcept {
  constexpr std::array names{"fp32",       "fp64",        "fp16", "tensor", "tensor_tf32",
                             "tensor_fp8", "tensor_fp64", "dram", "l2",     "l1"};
  static_assert(names.size() == core::resources.size());
  return raw(resource) < names.size() ? names[raw(resource)] : "unknown";
}

Resource parse_resource(std::string_view name) {
  std::string known;
  for (const Resource resource : core::resources) {
    if (name == to_string(resource)) return resource;
    known.append(known.empty() ? "" : ", ").append(to_string(resource));
  }
  throw Error("there is no resource named \"" + std::string(name) + "\": choose from " + known);
}

namespace core {
namespace {

std::string cache_folder() {
  const auto value_of = [](const char* variable) {
    const char* value = secure_getenv(variable);
    return std::string(value != nullptr ? value : "");
  };
  if (std::string chosen = value_of("GPUPROF_PEAKS_DIR"); !chosen.empty()) return chosen;
  // The XDG rules say to ignore a relative path.
  if (const std::string cache = value_of("XDG_CACHE_HOME"); cache.starts_with('/'))
    return cache + "/gpuprof/peaks";
  const std::string home = value_of("HOME");
  return home.empty() ? "" : home + "/.cache/gpuprof/peaks";
}

}  // namespace

Ceiling& ceiling_of(std::vector<Ceiling>& ceilings, Resource resource) {
  const auto place = std::ranges::lower_bound(ceilings, resource, {}, &Ceiling::resource);
  return place != ceilings.end() && place->resource == resource
             ? *place
             : *ceilings.insert(place, Ceiling{resource});
}

void fill_in(std::vector<Ceiling>& ceilings, const std::vector<Ceiling>& more) {
  for (const Ceiling& theirs : more) {
    if (theirs.resource > resources.back()) continue;
    for (const auto rate : {&Ceiling::supplied, &Ceiling::measured, &Ceiling::theoretical}) {
      if (!is_rate((theirs.*rate).value_or(0))) continue;
      std::optional<double>& ours = ceiling_of(ceilings, theirs.resource).*rate;
      if (!ours) ours = theirs.*rate;
    }
  }
}

std::vector<Ceiling> valid_ceilings(const std::vector<Ceiling>& ceilings) {
  std::vector<Ceiling> kept;
  fill_in(kept, ceilings);
  return kept;
}

bool is_chosen(const Device& device, const std::string& choice) {
  return choice.empty() || choice == device.backend ||
         choice == device.backend + ":" + std::to_string(device.index) ||
         fits_whole(choice, device.name);
}

std::string cache_path(const Device& device) {
  const std::string folder = cache_folder();
  if (folder.empty()) return {};
  // The number of compute units tells MIG slices of a GPU, or shares of a CPU, apart.
  const std::string key = device.backend + '\n' + device.name + '\n' + device.driver + '\n' +
                          std::to_string(device.compute_units.value_or(0));
  return folder + "/" + std::to_string(crc32(key)) + ".gpuprof";
}

Device with_cached_ceilings(Device device) {
  const std::string path = cache_path(device);
  // Most devices have no file, and an exception would cost more than a short window does.
  if (access(path.c_str(), R_OK) != 0 || is_special_file(path)) return device;
  const auto take = [&](const DeviceDef& def) {
    if (def.name == device.name && def.driver == device.driver)
      fill_in(device.ceilings, def.ceilings);
  };
  try {
    scan_capture_file(
        File::open_to_read(path), {}, [] {},
        [&](ThreadId, std::string_view records) { for_each<DeviceDef>(records, take); });
  } catch (const Error&) {
    // A damaged cache counts as empty, so the ceilings are measured again.
  }
  return device;
}

void cache_ceilings(const Device& device) {
  const std::string path = cache_path(device);
  if (path.empty()) throw Error("neither HOME nor XDG_CACHE_HOME names a folder");
  std::error_code ignored;  // if this fails, the write below reports why
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), ignored);
  auto capture = std::make_shared<Capture>(~std::size_t{0});
  constexpr SourceId source{1};
  capture->append_record(SourceDef{source, device.backend});
  capture->append_record(record_of(source, device));
  capture->append_record(WindowEnd{});
  write_capture_file(path, {capture});
}

}  // namespace core
}  // namespace gpuprof
