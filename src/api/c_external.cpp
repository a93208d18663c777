// External devices in the C API.
#include <gpuprof/external.h>
#include <gpuprof/external.hpp>

#include "api/c_calls.hpp"
#include "options/parsing.hpp"

struct gpuprof_external_device : gpuprof::ExternalDevice {
  using ExternalDevice::ExternalDevice;
};

struct gpuprof_external_span {
  gpuprof::ExternalSpan value;
};

namespace gpuprof::api {
namespace {

template <class Struct>
const Struct& with_size_checked(const Struct* given, const char* name) {
  if (required(given, name)->size < sizeof(Struct))
    throw Error(std::string(name) + "->size is too small: set it to the size of the struct");
  return *given;
}

ActivityKind activity_kind_named(const char* name) {
  if (name == nullptr) return ActivityKind::kernel;
  std::vector<std::string_view> names;
  for (auto kind = 0U; kind <= static_cast<unsigned>(ActivityKind::release); ++kind)
    names.emplace_back(to_string(static_cast<ActivityKind>(kind)));
  return static_cast<ActivityKind>(options::parse_choice("kind of work", name, names));
}

std::optional<Dim3> size_in(std::span<const std::uint64_t, 3> size) {
  if (size[0] == 0) return std::nullopt;
  return Dim3{size[0], std::max<std::uint64_t>(size[1], 1), std::max<std::uint64_t>(size[2], 1)};
}

}  // namespace
}  // namespace gpuprof::api

gpuprof_external_device* gpuprof_external_device_new(const gpuprof_external_device_info* info) {
  using namespace gpuprof;
  return api::guarded<gpuprof_external_device*>(nullptr, [&] {
    const auto& given = api::with_size_checked(info, "info");
    ExternalDeviceInfo device{std::string(api::or_else(given.name, "")),
                              std::string(api::or_else(given.driver, ""))};
    if (given.is_cpu != 0) device.is_cpu = given.is_cpu > 0;
    if (given.ns_per_tick != 0) device.ns_per_tick = given.ns_per_tick;
    if (given.timestamp_bits != 0)
      device.timestamp_bits =
          static_cast<unsigned>(std::min<std::uint64_t>(given.timestamp_bits, UINT32_MAX));
    if (given.collect != nullptr)
      device.collect = [collect = given.collect, user_data = given.user_data] {
        collect(user_data);
      };
    return new gpuprof_external_device(std::move(device));
  });
}

gpuprof_status gpuprof_external_submit(gpuprof_external_device* device,
                                       const gpuprof_external_work* work,
                                       gpuprof_external_span** span) {
  using namespace gpuprof;
  return api::guarded(GPUPROF_FAILED, [&] {
    *api::required(span, "span") = nullptr;
    const auto& given = api::with_size_checked(work, "work");
    ExternalSpan submitted =
        api::required(device, "device")
            ->submit({.name = api::or_else(given.name, ""),
                      .kind = api::activity_kind_named(given.kind),
                      .queue = given.queue,
                      .bytes = given.bytes != 0 ? std::optional(given.bytes) : std::nullopt,
                      .grid = api::size_in(given.grid),
                      .block = api::size_in(given.block)});
    if (submitted) *span = new gpuprof_external_span{std::move(submitted)};
    return GPUPROF_OK;
  });
}

void gpuprof_external_calibrate(gpuprof_external_device* device, uint64_t ticks,
                                int64_t monotonic_ns, int64_t uncertainty_ns) {
  if (device != nullptr) device->calibrate(ticks, monotonic_ns, uncertainty_ns);
}

void gpuprof_external_span_finish(gpuprof_external_span* span, uint64_t start_ticks,
                                  uint64_t end_ticks) {
  if (span != nullptr) span->value.finish(start_ticks, end_ticks);
  delete span;
}

void gpuprof_external_span_free(gpuprof_external_span* span) {
  delete span;
}

void gpuprof_external_device_free(gpuprof_external_device* device) {
  delete device;
}
