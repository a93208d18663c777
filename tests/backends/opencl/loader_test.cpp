// The OpenCL backend on a cl_khr_icd 2.0 driver, under the fake loader. Run one case a process.
#include <array>

#include "fakes/fake_opencl_loader.hpp"
#include "support/profiles.hpp"

extern "C" void gpuprof_detail_hook_opencl_drivers() noexcept;

using namespace gpuprof;
using fake_loader::Table;

namespace {

// Nothing can be released once the loader has shut down. Leak checkers find the objects here.
struct {
  cl_context context;
  cl_command_queue queue;
  std::array<cl_event, 2> events;
} objects;

void make_queue(const cl_icd_dispatch& cl) {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  clGetPlatformIDs(1, &platform, nullptr);
  cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  objects.context = cl.clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  objects.queue = cl.clCreateCommandQueue(objects.context, device, 0, nullptr);
}

cl_event run(const cl_icd_dispatch& cl, const char* fate, std::size_t event = 0) {
  cl_kernel kernel =
      cl.clCreateKernel(reinterpret_cast<cl_program>(objects.context), fate, nullptr);
  REQUIRE(cl.clEnqueueTask(objects.queue, kernel, 0, nullptr, &objects.events.at(event)) ==
          CL_SUCCESS);
  cl.clReleaseKernel(kernel);
  return objects.events.at(event);
}

void check_recording(const cl_icd_dispatch& cl) {
  const Profile profile = test::record(test::with_backend("opencl"), [&] {
    make_queue(cl);
    run(cl, "fine");
  });
  test::require_complete(profile);
  REQUIRE(profile.activities().size() == 1);
  CHECK(profile.activities().at(0).duration_ns == 200);
  CHECK(profile.activities().at(0).device_name == "Timed");
  CHECK(std::ranges::count(test::call_names(profile), "clEnqueueTask") == 1);
}

}  // namespace

TEST_CASE("the table that the loader keeps for a driver is patched", "[.patch]") {
  check_recording(fake_loader::start(Table::at_start_of_data));
}

TEST_CASE("so it is if gpuprof run met the driver before the loader did", "[.early]") {
  gpuprof_detail_hook_opencl_drivers();
  check_recording(fake_loader::start(Table::at_start_of_data));
}

TEST_CASE("under a loader that ignores the tags, the driver's table is patched", "[.old_loader]") {
  check_recording(fake_loader::start(Table::of_driver));
}

TEST_CASE("a table that cannot be found is diagnosed", "[.unknown_layout]") {
  const cl_icd_dispatch& cl = fake_loader::start(Table::inside_data);
  REQUIRE(profile_start(test::with_backend("opencl")).code == Status::Code::degraded);
  make_queue(cl);
  track(run(cl, "fine"), "unreadable");
  const Profile profile = profile_stop();
  CHECK_THAT(test::diagnostic(profile, "platform_not_hooked").value().message,
             has_text("cannot find its dispatch table"));
  CHECK(profile.completeness().dropped == 1);
  for (const BackendInfo& backend : backends()) {
    if (backend.name == "opencl") CHECK(backend.devices.empty());
  }
}

TEST_CASE("a window outlives the loader, and makes no call after clDeinitLayer", "[.deinit]") {
  const cl_icd_dispatch& cl = fake_loader::start(Table::at_start_of_data);
  const std::array<cl_ulong, 3> unknown_property{1, 1, 0};
  REQUIRE(fake_loader::add_layer(unknown_property.data()) == CL_INVALID_PROPERTY);
  REQUIRE(fake_loader::add_layer(nullptr) == CL_SUCCESS);
  make_queue(cl);
  const Profile profile = test::record(test::with_backend("opencl"), [&] {
    run(cl, "stalls");
    cl_event finished = run(cl, "fine", 1);
    fake_loader::shut_down();
    track(finished, "too late");
  });
  CHECK(profile.completeness().pending == 1);
  CHECK(test::launched(profile).at(1).duration_ns == 200);
  CHECK(test::record(test::with_backend("opencl"), [] {}).activities().empty());
}
