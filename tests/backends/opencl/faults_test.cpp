// The OpenCL backend on the fake driver, under the real loader.
#include <array>
#include <thread>

#include "backends/opencl/rig.hpp"

using namespace gpuprof;
using namespace std::chrono_literals;
using test::ask;
using test::check;

namespace {

cl_platform_id platform_named(const std::string& name) {
  // NVIDIA's loader adds NVIDIA's driver to those that it is told of.
  std::array<cl_platform_id, 8> platforms{};
  check(clGetPlatformIDs(platforms.size(), platforms.data(), nullptr));
  for (cl_platform_id platform : platforms) {
    if (name == ask<std::array<char, 256>>(clGetPlatformInfo, platform, CL_PLATFORM_NAME).data())
      return platform;
  }
  throw std::runtime_error("the fake driver is not loaded");
}

cl_device_id device_named(const std::string& name) {
  cl_device_id device = nullptr;
  check(clGetDeviceIDs(platform_named(name), CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
  return device;
}

template <class Function>
Function* extension(const char* name, const std::string& platform = "Timed") {
  return reinterpret_cast<Function*>(
      clGetExtensionFunctionAddressForPlatform(platform_named(platform), name));
}

cl_ulong living_events() {
  return ask<cl_ulong>(clGetPlatformInfo, platform_named("Timed"),
                       CL_PLATFORM_HOST_TIMER_RESOLUTION);
}

struct Fake {
  explicit Fake(const std::string& name = "Timed") : device(device_named(name)) {}

  void run(const char* fate, cl_event* event = nullptr,
           decltype(&clEnqueueTask) enqueue = clEnqueueTask) const {
    cl_kernel kernel =
        clCreateKernel(reinterpret_cast<cl_program>(device.context()), fate, nullptr);
    const cl_int result = enqueue(queue, kernel, 0, nullptr, event);
    clReleaseKernel(kernel);
    check(result);
  }

  Options options = test::with_backend("opencl");
  example::OpenClDevice device;
  cl_command_queue queue = device.queue();
};

struct Prepared {
  Status status = prepare(test::with_backend("opencl"));
};
struct PreparedFake : Prepared, Fake {};

}  // namespace

// Run in a process of its own, in which the hooks are not in yet.
TEST_CASE("without a layer, a queue from before prepare is untimed and the remedy is named",
          "[.late]") {
  const Fake early;
  const Profile profile = test::record(early.options, [&] {
    early.run("early");
    early.run("early");
    Fake().run("late");
  });
  CHECK(profile.completeness().untimed == 2);
  CHECK(test::launched(profile).at(2).duration_ns == 200);
  CHECK_THAT(test::diagnostic(profile, "queue_untimed").value().fix,
             has_text("gpuprof::prepare()"));
}

TEST_CASE_METHOD(PreparedFake,
                 "two platforms are told apart, and one without profiling is counted") {
  const Fake untimed("Untimed");
  const Profile profile = test::record(options, [&] {
    GPUPROF_SCOPE("both");
    run("first");
    untimed.run("second");
    untimed.run("second");
  });
  const auto found = test::launched(profile);
  REQUIRE(found.size() == 3);
  CHECK(found[0].device_name == "Timed");
  CHECK(found[1].device_name == "Untimed");
  CHECK(std::max(found[0].device, found[1].device) - std::min(found[0].device, found[1].device) ==
        100);
  CHECK(found[0].context != found[1].context);
  CHECK(found[0].start_ns >= test::call_with(profile, found[0].correlation).start_ns);
  CHECK(found[0].start_ns < profile.duration_ns());
  CHECK_FALSE(found[0].local_memory_bytes);
  CHECK(profile.scope("both").kernels == 3);
  CHECK(profile.scope("both").gpu_ns == 200);
  CHECK(profile.completeness().untimed == 2);
  CHECK(std::ranges::count(profile.diagnostics(), "queue_untimed", &Diagnostic::code) == 1);
}

TEST_CASE_METHOD(PreparedFake, "failures and bad stamps are invalid, and later commands unharmed") {
  const Profile profile = test::record(options, [&] {
    for (const char* fate : {"fails", "zero", "reversed", "fine"}) run(fate);
  });
  CHECK(profile.completeness().invalid == 3);
  CHECK(profile.scope(ScopePath{}).gpu_ns == 200);
  CHECK(test::says(profile, "command_failed"));
}

TEST_CASE_METHOD(PreparedFake, "events are released during the window, and none is left after it") {
  options.stop_timeout = 10ms;
  const Profile profile = test::record(options, [&] {
    for (int n = 0; n < 5000; ++n) run("fine");
    for (int tries = 0; tries < 30'000 && living_events() != 0; ++tries)
      std::this_thread::sleep_for(1ms);
    CHECK(living_events() == 0);
    run("stalls");
  });
  CHECK(profile.activities().size() == 5001);
  CHECK(profile.completeness().pending == 1);
  CHECK(living_events() == 0);
}

TEST_CASE_METHOD(PreparedFake, "the application does not see our reference to its event") {
  options.stop_timeout = 0ms;
  test::Event event;
  test::record(options, [&] {
    run("stalls", &event.handle);
    CHECK(ask<cl_uint>(clGetEventInfo, event.handle, CL_EVENT_REFERENCE_COUNT) == 1);
  });
  CHECK(ask<cl_uint>(clGetEventInfo, event.handle, CL_EVENT_REFERENCE_COUNT) == 1);
}

TEST_CASE_METHOD(PreparedFake,
                 "an enqueue that outlasts the window is pending, and not the next one's") {
  options.stop_timeout = 20ms;
  std::jthread blocked;
  const Profile first = test::record(options, [&] {
    blocked = std::jthread([&] { run("blocks"); });
    while (living_events() == 0) std::this_thread::sleep_for(1ms);
  });
  const Profile second = test::record(options, [&] {
    run("unblocks");
    blocked.join();
  });
  CHECK(first.completeness().pending == 2);
  CHECK(second.activities().size() == 1);
  test::require_complete(second);
  CHECK(living_events() == 0);
}

TEST_CASE_METHOD(PreparedFake,
                 "an extension's command is counted as lost, unless its event is handed over") {
  const auto enqueue = extension<decltype(clEnqueueTask)>("clEnqueueTaskFAKE");
  test::Event event;
  const Profile profile = test::record(options, [&] {
    GPUPROF_SCOPE("extension");
    run("unseen", nullptr, enqueue);
    run("seen", &event.handle, enqueue);
    track(event.handle, "command buffer");
  });
  CHECK(test::says(profile, "extension_commands"));
  CHECK(profile.completeness().dropped == 1);
  CHECK(std::ranges::count(test::call_names(profile), "clEnqueueTaskFAKE") == 2);
  REQUIRE(profile.activities().size() == 1);
  CHECK(profile.scope("extension").activities.at(0).name == "command buffer");
  CHECK(profile.scope("extension").gpu_ns == 200);
}

TEST_CASE_METHOD(PreparedFake, "an extension's failed enqueue has its error, and loses nothing") {
  const auto enqueue = extension<decltype(clEnqueueTask)>("clEnqueueTaskFAKE");
  const Profile profile =
      test::record(options, [&] { CHECK_THROWS(run("refused", nullptr, enqueue)); });
  test::require_complete(profile);
  CHECK(profile.api_calls().at(1).name == "clEnqueueTaskFAKE");
  CHECK(profile.api_calls().at(1).result == CL_INVALID_KERNEL_ARGS);
}

TEST_CASE_METHOD(PreparedFake, "a look-up that gives the loader's own function records it once") {
  const auto enqueue = extension<decltype(clEnqueueTask)>("clEnqueueOfLoaderFAKE");
  const Profile profile = test::record(options, [&] { run("fine", nullptr, enqueue); });
  test::require_complete(profile);
  CHECK(test::call_names(profile) ==
        std::vector<std::string>{"clCreateKernel", "clEnqueueTask", "clReleaseKernel"});
  CHECK(profile.scope(ScopePath{}).gpu_ns == 200);
}

TEST_CASE_METHOD(PreparedFake, "a queue from cl_khr_create_command_queue is timed, unnoticed") {
  const char* name = "clCreateCommandQueueWithPropertiesKHR";
  const auto create = extension<decltype(clCreateCommandQueueWithProperties)>(name);
  const std::array<cl_queue_properties, 3> no_flags{CL_QUEUE_PROPERTIES, 0, 0};
  queue = create(device.context(), device.id(), GENERATE(false, true) ? no_flags.data() : nullptr,
                 nullptr);
  const Profile profile = test::record(options, [&] {
    CHECK(create(nullptr, nullptr, nullptr, nullptr) == nullptr);
    run("fine");
  });
  CHECK(profile.scope(ScopePath{}).gpu_ns == 200);
  CHECK(profile.api_calls().at(0).name == name);
  CHECK(profile.api_calls().at(0).result == CL_INVALID_DEVICE);
  CHECK(ask<cl_bitfield>(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES) == 0);
  clReleaseCommandQueue(queue);

  const Fake untimed("Untimed");
  cl_int result = -1;
  cl_command_queue plain = extension<decltype(clCreateCommandQueueWithProperties)>(name, "Untimed")(
      untimed.device.context(), untimed.device.id(), nullptr, &result);
  check(result);
  clReleaseCommandQueue(plain);
}

TEST_CASE_METHOD(PreparedFake, "one variable may be both the wait list and the new event") {
  test::Event first;
  test::Event chain;
  cl_kernel kernel =
      clCreateKernel(reinterpret_cast<cl_program>(device.context()), "link", nullptr);
  const Profile profile = test::record(options, [&] {
    run("first", &first.handle);
    chain.handle = first.handle;
    check(clEnqueueTask(queue, kernel, 1, &chain.handle, &chain.handle));
  });
  clReleaseKernel(kernel);
  CHECK(profile.waits().at(0).awaited_correlation == test::launched(profile).at(0).correlation);
}

TEST_CASE_METHOD(PreparedFake, "no finished event of ours outlives the release of its context") {
  test::record(options, [&] {
    Fake().run("fine");
    CHECK(living_events() == 0);
  });
}
