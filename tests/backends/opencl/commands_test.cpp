// The OpenCL backend on a real driver: the GPU's if there is one, and PoCL otherwise.
#include <array>
#include <iostream>
#include <map>
#include <set>
#include <thread>

#include "backends/opencl/rig.hpp"

using namespace gpuprof;
using namespace std::chrono_literals;
using test::ask;
using test::check;
using test::Event;
using test::OpenClRig;
using Rows = std::vector<std::string>;

const char* reason_to_skip() {
  // As a layer, gpuprof must do without this call.
  if (std::getenv("GPUPROF_TEST_PREPARE") != nullptr) prepare(test::with_backend("opencl"));
  try {
    example::best_device();
    return nullptr;
  } catch (const example::NoDevice&) {
    return "there is no OpenCL device";
  }
}

namespace {

Rows rows_of(const Profile& profile) {
  Rows rows;
  for (const Activity& row : test::launched(profile)) {
    const bool may_lack_times = row.kind == ActivityKind::migrate || row.kind == ActivityKind::free;
    CHECK((row.timing == Timing::kept || (may_lack_times && row.timing == Timing::untimed)));
    rows.push_back(std::string(to_string(row.kind)) +
                   (row.bytes ? " " + std::to_string(*row.bytes) : ""));
  }
  return rows;
}

}  // namespace

TEST_CASE("the hooks went in by the expected route") {
  const BackendInfo info = backends().at(1);
  CHECK(info.available);
  CHECK_THAT(
      info.version,
      has_text(std::getenv("GPUPROF_TEST_PREPARE") != nullptr ? "drivers' tables" : "as a layer"));
}

TEST_CASE_METHOD(OpenClRig, "a kernel's row has its sizes and local memory") {
  cl_kernel tiled = device.kernel(R"(
      kernel void tiled(global int* data, local int* flexible) {
        local int fixed[64];
        fixed[get_local_id(0)] = flexible[get_local_id(0)] = data[get_local_id(1)];
        barrier(CLK_LOCAL_MEM_FENCE);
        data[get_local_id(0)] = fixed[get_local_id(1)] + flexible[get_local_id(2)];
      })",
                                  "tiled");
  example::set_arguments(tiled, buffer);
  const std::array<std::size_t, 3> global{24, 12, 4};
  const std::array<std::size_t, 3> local{8, 4, 2};
  const Profile profile = record([&] {
    GPUPROF_SCOPE("tile");
    check(clSetKernelArg(tiled, 1, 1024, nullptr));
    check(clEnqueueNDRangeKernel(queue, tiled, 3, nullptr, global.data(), local.data(), 0, nullptr,
                                 nullptr));
    check(clSetKernelArg(tiled, 1, 2048, nullptr));
    check(clEnqueueNDRangeKernel(queue, tiled, 1, nullptr, global.data(), nullptr, 0, nullptr,
                                 nullptr));
    check(clEnqueueTask(queue, kernel, 0, nullptr, nullptr));
  });
  const auto found = profile.scope("tile").activities;
  REQUIRE(found.size() == 3);
  CHECK(found[0].name == "tiled");
  CHECK(found[0].global_size == Dim3{24, 12, 4});
  CHECK(found[0].block == Dim3{8, 4, 2});
  CHECK(found[0].grid == Dim3{3, 3, 2});
  CHECK(found[1].global_size == Dim3{24, 1, 1});
  CHECK_FALSE(found[1].block);
  for (std::size_t index = 0; index < 2; ++index) {
    check(clSetKernelArg(tiled, 1, 1024 << index, nullptr));
    CHECK(found[index].local_memory_bytes ==
          ask<cl_ulong>(clGetKernelWorkGroupInfo, tiled, device.id(), CL_KERNEL_LOCAL_MEM_SIZE));
  }
  CHECK(found[2].name == "touch");
  CHECK(test::call_names(profile) == Rows{"clSetKernelArg", "clEnqueueNDRangeKernel",
                                          "clSetKernelArg", "clEnqueueNDRangeKernel",
                                          "clEnqueueTask"});
}

TEST_CASE_METHOD(OpenClRig, "a kernel that takes a released one's address has its own name") {
  const Rows names{"first", "second", "first_" + std::string(150, 'x')};
  std::string source;
  for (const std::string& name : names) source += "kernel void " + name + "() {}\n";
  auto* const program =
      ask<cl_program>(clGetKernelInfo, device.kernel(source.c_str(), "first"), CL_KERNEL_PROGRAM);
  Rows expected;
  std::map<cl_kernel, std::set<std::string>> named;
  const Profile profile = record([&] {
    for (std::size_t turn = 0; turn < 60; ++turn) {
      const std::string& name = names[turn % names.size()];
      cl_kernel made = clCreateKernel(program, name.c_str(), nullptr);
      named[made].insert(name);
      for (int again = 0; again < 2; ++again) {
        check(clEnqueueTask(queue, made, 0, nullptr, nullptr));
        expected.push_back(name);
      }
      check(clFinish(queue));
      check(clReleaseKernel(made));
    }
  });
  Rows found;
  for (const Activity& row : test::launched(profile)) found.push_back(row.name);
  CHECK(found == expected);
  if (std::ranges::none_of(named, [](const auto& entry) { return entry.second.size() > 1; }))
    WARN("skipped the reuse: this driver gave each kernel a new address");
}

TEST_CASE_METHOD(OpenClRig, "every buffer command has its kind and bytes") {
  cl_mem other = device.buffer(4096);
  std::vector<char> host(4096);
  const std::array<std::size_t, 3> zero{};
  const std::array<std::size_t, 3> region{8, 3, 2};
  const auto* at = zero.data();
  const Profile profile = test::record(options, [&] {
    check(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 100, host.data(), 0, nullptr, nullptr));
    check(clEnqueueCopyBuffer(queue, buffer, other, 0, 0, 200, 0, nullptr, nullptr));
    check(clEnqueueReadBuffer(queue, other, CL_TRUE, 0, 300, host.data(), 0, nullptr, nullptr));
    check(clEnqueueFillBuffer(queue, buffer, at, 4, 0, 400, 0, nullptr, nullptr));
    check(clEnqueueWriteBufferRect(queue, buffer, CL_TRUE, at, at, region.data(), 0, 0, 0, 0,
                                   host.data(), 0, nullptr, nullptr));
    check(clEnqueueCopyBufferRect(queue, buffer, other, at, at, region.data(), 0, 0, 0, 0, 0,
                                  nullptr, nullptr));
    check(clEnqueueReadBufferRect(queue, other, CL_TRUE, at, at, region.data(), 0, 0, 0, 0,
                                  host.data(), 0, nullptr, nullptr));
    void* mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 500, 0, nullptr,
                                      nullptr, nullptr);
    check(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, nullptr, nullptr));
    check(clEnqueueMigrateMemObjects(queue, 1, &other, 0, 0, nullptr, nullptr));
  });
  CHECK(rows_of(profile) == Rows{"copy_htod 100", "copy_dtod 200", "copy_dtoh 300", "fill 400",
                                 "copy_htod 48", "copy_dtod 48", "copy_dtoh 48", "map 500", "unmap",
                                 "migrate 4096"});
  CHECK(profile.activities()[0].name == "[OpenCL memcpy HtoD]");
  CHECK(profile.activities()[0].source_memory == MemoryKind::host);
}

TEST_CASE_METHOD(OpenClRig, "every image command has its kind and bytes") {
  const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
  const cl_image_desc config{
      .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 8};
  cl_mem image = clCreateImage(device.context(), 0, &format, &config, nullptr, nullptr);
  cl_mem other = clCreateImage(device.context(), 0, &format, &config, nullptr, nullptr);
  std::vector<cl_uint> host(64);
  const std::array<std::size_t, 3> zero{};
  const std::array<std::size_t, 3> size{5, 2, 1};
  const auto* at = zero.data();
  const Profile profile = record([&] {
    check(clEnqueueFillImage(queue, image, host.data(), at, size.data(), 0, nullptr, nullptr));
    check(clEnqueueWriteImage(queue, image, CL_TRUE, at, size.data(), 0, 0, host.data(), 0, nullptr,
                              nullptr));
    check(clEnqueueCopyImage(queue, image, other, at, at, size.data(), 0, nullptr, nullptr));
    check(
        clEnqueueCopyImageToBuffer(queue, other, buffer, at, size.data(), 0, 0, nullptr, nullptr));
    check(
        clEnqueueCopyBufferToImage(queue, buffer, image, 0, at, size.data(), 0, nullptr, nullptr));
    check(clEnqueueReadImage(queue, image, CL_TRUE, at, size.data(), 0, 0, host.data(), 0, nullptr,
                             nullptr));
    std::size_t pitch = 0;
    void* mapped = clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_WRITE, at, size.data(), &pitch,
                                     nullptr, 0, nullptr, nullptr, nullptr);
    check(clEnqueueUnmapMemObject(queue, image, mapped, 0, nullptr, nullptr));
  });
  clReleaseMemObject(image);
  clReleaseMemObject(other);
  CHECK(rows_of(profile) == Rows{"fill 40", "copy_htoa 40", "copy_atoa 40", "copy_atod 40",
                                 "copy_dtoa 40", "copy_atoh 40", "map 40", "unmap"});
}

TEST_CASE_METHOD(OpenClRig, "shared virtual memory and native kernels are recorded") {
  void* shared = clSVMAlloc(device.context(), CL_MEM_READ_WRITE, 4096, 0);
  REQUIRE(shared != nullptr);
  std::vector<char> host(4096);
  const bool native =
      (ask<cl_bitfield>(clGetDeviceInfo, device.id(), CL_DEVICE_EXECUTION_CAPABILITIES) &
       CL_EXEC_NATIVE_KERNEL) != 0;
  const Profile profile = test::record(options, [&] {
    check(clEnqueueSVMMemFill(queue, shared, host.data(), 4, 100, 0, nullptr, nullptr));
    check(clEnqueueSVMMemcpy(queue, CL_TRUE, host.data(), shared, 200, 0, nullptr, nullptr));
    check(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, shared, 300, 0, nullptr, nullptr));
    check(clEnqueueSVMUnmap(queue, shared, 0, nullptr, nullptr));
    check(clEnqueueSVMFree(queue, 1, &shared, nullptr, nullptr, 0, nullptr, nullptr));
    if (native)
      check(clEnqueueNativeKernel(
          queue, [](void*) {}, nullptr, 0, 0, nullptr, nullptr, 0, nullptr, nullptr));
  });
  Rows expected{"fill 100", "copy_unknown 200", "map 300", "unmap", "free"};
  if (native) expected.emplace_back("kernel");
  CHECK(rows_of(profile) == expected);
}

TEST_CASE_METHOD(OpenClRig, "times are the driver's own, between the launch and the wait") {
  cl_command_queue timed = device.queue(CL_QUEUE_PROFILING_ENABLE);
  std::array<Event, 50> events;
  const Profile profile = record([&] {
    for (Event& event : events) {
      launch(timed, nullptr, &event.handle);
      check(clFinish(timed));
    }
  });
  const auto found = test::launched(profile);
  const auto calls = profile.api_calls();
  REQUIRE(found.size() == events.size());
  for (std::size_t index = 0; index < events.size(); ++index) {
    const auto stamp = [&](cl_profiling_info name) {
      return ask<cl_long>(clGetEventProfilingInfo, events[index].handle, name);
    };
    CHECK(found[index].duration_ns ==
          stamp(CL_PROFILING_COMMAND_END) - stamp(CL_PROFILING_COMMAND_START));
    CHECK(found[index].start_ns >= calls.at(2 * index).start_ns);
    CHECK(test::end_of(found[index]) <= test::end_of(calls.at(2 * index + 1)));
  }
}

TEST_CASE_METHOD(OpenClRig,
                 "on an NVIDIA GPU, a kernel that spins for a known time reads close to it",
                 "[.gpu]") {
  cl_kernel spin = device.kernel(R"(
      long timer() { long now; asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)); return now; }
      kernel void spin(long ns) { for (const long start = timer(); timer() - start < ns;) {} })",
                                 "spin");
  for (const cl_long ns : {10'000, 100'000, 1'000'000, 10'000'000}) {
    example::set_arguments(spin, ns);
    const Profile profile = record([&] {
      for (int n = 0; n < 21; ++n) check(clEnqueueTask(queue, spin, 0, nullptr, nullptr));
    });
    const Durations time = profile.summary().gpu_activities.at(0).time.value();
    std::cout << "OpenCL spin of " << ns << " ns: min " << time.min_ns << ", median "
              << time.median_ns << ", max " << time.max_ns << '\n';
    // The driver's stamps enclose the kernel by some microseconds, and gpuprof reports them as is.
    CHECK(time.min_ns >= ns);
    CHECK(time.min_ns - ns <= 10'000);
  }
}

TEST_CASE_METHOD(OpenClRig, "wait lists, markers, barriers and blocking calls become waits") {
  cl_command_queue other = device.queue();
  Event first;
  Event marker;
  int value = 0;
  const Profile profile = record([&] {
    launch(queue, nullptr, &first.handle);
    check(clFlush(queue));
    launch(other, &first.handle);
    check(clEnqueueBarrierWithWaitList(other, 0, nullptr, nullptr));
    check(clEnqueueMarkerWithWaitList(other, 0, nullptr, &marker.handle));
    check(clWaitForEvents(1, &marker.handle));
    check(
        clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr));
    check(clFinish(other));
  });
  CHECK(value == 42);
  const auto found = test::launched(profile);
  const auto waits = profile.waits();
  REQUIRE(found.size() == 3);
  REQUIRE(waits.size() == 5);
  CHECK(found[0].stream != found[1].stream);
  CHECK(waits[0].kind == WaitKind::stream_for_event);
  CHECK(waits[0].correlation == found[1].correlation);
  CHECK(waits[0].awaited_correlation == found[0].correlation);
  CHECK(waits[1].kind == WaitKind::barrier);
  CHECK(test::call_with(profile, waits[2].awaited_correlation.value()).name ==
        "clEnqueueMarkerWithWaitList");
  CHECK(waits[3].kind == WaitKind::host_for_operation);
  CHECK(waits[3].awaited_correlation == found[2].correlation);
  CHECK(waits[4].kind == WaitKind::host_for_stream);
  CHECK(waits[4].stream == found[1].stream);
}

TEST_CASE_METHOD(OpenClRig,
                 "a command that never starts is pending, and does not hide the others") {
  cl_command_queue unordered = device.queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  Event gate;
  gate.handle = clCreateUserEvent(device.context(), nullptr);
  options.stop_timeout = 200ms;
  const Profile profile = test::record(options, [&] {
    launch(unordered);
    launch(queue);
    check(clFinish(unordered));
    check(clFinish(queue));
    launch(unordered, &gate.handle);
  });
  check(clSetUserEventStatus(gate.handle, CL_COMPLETE));
  CHECK(profile.completeness().pending == 1);
  CHECK(profile.summary().gpu_activities.at(0).calls == 3);
  CHECK(profile.summary().gpu_activities[0].time->count == 2);
  options.stop_timeout = 60s;
  CHECK(record([&] { launch(unordered); }).activities().size() == 1);
}

TEST_CASE_METHOD(OpenClRig,
                 "queues made and released inside the window, on many threads, lose nothing") {
  const Profile profile = record([&] {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int index = 0; index < 4; ++index) {
      threads.emplace_back([&, index] {
        GPUPROF_SCOPE(std::to_string(index));
        for (int round = 0; round < 5; ++round) {
          cl_command_queue own =
              clCreateCommandQueueWithProperties(device.context(), device.id(), nullptr, nullptr);
          for (int n = 0; n < 100; ++n) launch(own);
          clReleaseCommandQueue(own);
        }
      });
    }
  });
  std::map<std::uint64_t, int> per_stream;
  for (const Activity& activity : profile.activities()) ++per_stream[activity.stream];
  CHECK(per_stream.size() == 20);
  for (const char* name : {"0", "1", "2", "3"}) CHECK(profile.scope(name).kernels == 500);
}

TEST_CASE_METHOD(OpenClRig,
                 "while windows come and go under a launching thread, each launch has its kernel") {
  const std::jthread launcher([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      launch(queue);
      clFinish(queue);
    }
  });
  for (int window = 0; window < 50; ++window) {
    const Profile profile = record([] { std::this_thread::sleep_for(1ms); });
    CHECK(std::ssize(profile.activities()) ==
          std::ranges::count(test::call_names(profile), "clEnqueueNDRangeKernel"));
  }
}

TEST_CASE_METHOD(OpenClRig, "a handed-over event is recorded once, with or without hooks") {
  cl_command_queue timed = device.queue(CL_QUEUE_PROFILING_ENABLE);
  options.opencl_tracked_only = GENERATE(true, false);
  Event event;
  const Profile profile = record([&] {
    GPUPROF_SCOPE("tracked");
    launch(timed, nullptr, &event.handle);
    track(event.handle, "by hand");
    track(nullptr);
    launch(timed);
  });
  const auto found = profile.scope("tracked").activities;
  REQUIRE(found.size() == (options.opencl_tracked_only ? 1 : 2));
  CHECK(found[0].name == (options.opencl_tracked_only ? "by hand" : "touch"));
  CHECK(found[0].kind == ActivityKind::kernel);

  const Profile without_backend =
      test::record(test::with_backend("none"), [&] { track(event.handle); });
  CHECK(without_backend.completeness().dropped == 1);
}

TEST_CASE("buffers count toward their scope's peak until they are released") {
  test::OpenClRig rig;
  const gpuprof::Profile profile = rig.record([&] {
    GPUPROF_SCOPE("scratch");
    for (const std::size_t bytes : {4096, 8192}) {
      cl_mem buffer =
          clCreateBuffer(rig.device.context(), CL_MEM_READ_WRITE, bytes, nullptr, nullptr);
      example::check(clReleaseMemObject(buffer));
    }
    rig.device.buffer(1024);
  });
  CHECK(profile.scope("scratch").memory.value().allocated_bytes == 13'312);
  CHECK(profile.scope("scratch").memory.value().peak_bytes == 8192);
}

TEST_CASE("a snapshot lists a command that has not finished, and the window still gets its times") {
  test::OpenClRig rig;
  const gpuprof::Profile profile = rig.record([&] {
    test::Event gate;
    gate.handle = clCreateUserEvent(rig.device.context(), nullptr);
    rig.launch(rig.queue, &gate.handle);
    const gpuprof::Profile early = gpuprof::snapshot(std::chrono::milliseconds(5));
    CHECK(early.activities().at(0).name == "touch");
    CHECK(early.completeness().pending == 1);
    example::check(clSetUserEventStatus(gate.handle, CL_COMPLETE));
    test::require_complete(gpuprof::snapshot(std::chrono::seconds(60)));
  });
  CHECK(profile.activities().size() == 1);
}
