// What large inputs cost the command: captures of 1 to 100 million records, and a 1 GB PyTorch
// trace. Usage: analysis_benchmark [--summaries] GPUPROF
// Or, to get such a capture: analysis_benchmark --write[-settled] RECORDS FILE

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <filesystem>
#include <stdexcept>
#include <vector>

#include "core/capture/capture_file.hpp"

namespace {

using namespace gpuprof;
using namespace gpuprof::core;

constexpr int launches_in_step = 8;
constexpr std::int64_t records_in_step = 2 * launches_in_step + 4;  // scopes, calls and kernels

/// Steps of eight launches on two streams, an event between them, and a wait.
/// A `settled` file also says now and then what has settled, as a recorded one does.
void write_capture(const std::string& path, std::int64_t records, bool settled = false) {
  constexpr SourceId source{1};
  const auto capture = std::make_shared<Capture>(std::size_t{1} << 20);
  std::string bytes = encoded(ClockDef{ClockId::host, {}, "monotonic", 1'000'000'000}, ClockPair{},
                              WindowStart{}, SourceDef{source, "cuda", "CUDA"});
  std::uint64_t id = 0;
  for (const char* name : {"step", "cudaLaunchKernel", "cudaEventRecord", "cudaStreamWaitEvent",
                           "cudaDeviceSynchronize", "a", "b", "c", "d", "e", "f", "g", "h"}) {
    ++id;
    bytes += encoded(StringDef{StringId{id}, name},
                     LaunchConfigDef{LaunchConfigId{id}, ActivityKind::kernel, StringId{id}},
                     QueueDef{QueueId{id}, source, 0, 1, 12 + id});
  }
  capture->append(ThreadId::none, bytes);

  std::int64_t now = 0;
  id = 0;
  const auto call = [&](std::uint64_t name, std::int64_t length) {
    encode_onto(bytes, Call{source, StringId{name}, Correlation{++id}, Stamp{now += 300}, length});
    now += length;
    return Correlation{id};
  };
  bytes.clear();
  for (std::int64_t step = 0; step < records / records_in_step; ++step) {
    encode_onto(bytes, ScopeBegin{{Stamp{now}}, {1}});
    std::int64_t free = 0;
    for (std::uint64_t launch = 0; launch < launches_in_step; ++launch) {
      if (launch == launches_in_step / 2) {
        encode_onto(bytes, Signal{source, call(3, 1000), 1, 1, 13});
        encode_onto(bytes, core::Wait{source, call(4, 1000), WaitKind::stream_for_event, 1, 14, 1});
      }
      const Correlation launched = call(2, 4000);
      const std::int64_t start = std::max(now, free) + 1500;
      free = start + 1000 + static_cast<std::int64_t>(id * 7919 % 9000);
      encode_onto(bytes,
                  Operation{LaunchConfigId{6 + launch}, QueueId{1 + 2 * launch / launches_in_step},
                            launched, Stamp{start}, free - start});
    }
    encode_onto(bytes, core::Wait{source, call(5, std::max<std::int64_t>(free - now, 0) + 3000),
                                  WaitKind::host_for_context, 1});
    encode_onto(bytes, ScopeEnd{{Stamp{now}}});
    if (bytes.size() > 30'000 || step % 1000 == 0)
      capture->append(ThreadId{1}, std::exchange(bytes, {}));
    if (step % 1000 != 0) continue;
    capture->append_record(ClockPair{{}, Stamp{now}, now});
    if (settled) capture->append_record(CompletionWatermark{Stamp{now + 1}});
  }
  capture->append(ThreadId{1}, bytes);
  capture->append_record(WindowStop{Stamp{now}});
  capture->append_record(ClockPair{{}, Stamp{now}, now});
  capture->append_record(WindowEnd{});
  write_capture_file(path, {capture});
}

/// Short names and no white space, which is the most events that a real trace has for its size.
void write_kineto(const std::string& path, std::int64_t size) {
  std::FILE* file = std::fopen(path.c_str(), "w");
  if (file == nullptr) throw std::runtime_error("cannot write " + path);
  std::int64_t written = std::fprintf(file, R"({"schemaVersion":1,"traceEvents":[)");
  for (std::int64_t id = 1; written < size; ++id) {
    const std::int64_t us = 1'700'000'000'000'000 + 20 * id;
    written += std::fprintf(
        file,
        R"({"ph":"X","cat":"cpu_op","name":"aten::add","pid":9,"tid":9,"ts":%)" PRId64
        R"(.125,"dur":12.5,"args":{"External id":%)" PRId64 R"(}},)"
        R"({"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":9,"tid":9,"ts":%)" PRId64
        R"(.875,"dur":5.25,"args":{"cbid":211,"correlation":%)" PRId64 R"(}},)"
        R"({"ph":"X","cat":"kernel","name":"add","pid":0,"tid":7,"ts":%)" PRId64
        R"(.5,"dur":3.125,"args":{"device":0,"context":1,"stream":7,"correlation":%)" PRId64
        R"(,"registers per thread":16,"shared memory":0,"grid":[128,1,1],"block":[128,1,1]}},)",
        us, id, us, id, us + 8, id);
  }
  std::fputs("{}]}", file);
  if (std::fclose(file) != 0) throw std::runtime_error("cannot write " + path);
}

void measure_command(std::vector<const char*> command, const char* label, const std::string& title,
                     rlim_t memory_bytes = RLIM_INFINITY) {
  const auto start = std::chrono::steady_clock::now();
  command.push_back(nullptr);
  std::fflush(stdout);  // or the child would print it again
  const pid_t child = fork();
  if (child == 0) {
    const rlimit limit{memory_bytes, memory_bytes};
    if (memory_bytes != RLIM_INFINITY) setrlimit(RLIMIT_AS, &limit);
    if (std::freopen("/dev/null", "w", stdout) == nullptr) _exit(127);
    execv(command.front(), const_cast<char**>(command.data()));
    _exit(127);
  }
  int status = 1;
  rusage usage{};
  if (wait4(child, &status, 0, &usage) != child || status != 0)
    throw std::runtime_error("the command failed");
  std::printf("%-22s %-14s %6.2f s %6ld MB\n", title.c_str(), label,
              std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
              usage.ru_maxrss * 1024 / 1'000'000);
}

void measure(const char* command, const std::string& path, const char* view,
             const std::string& title) {
  measure_command({command, "report", path.c_str(), "--view", view}, view, title);
}

void measure_under_cap(const char* command, const std::string& path, std::int64_t records) {
  constexpr rlim_t cap = 1'000'000'000;
  const std::string title = std::to_string(records) + " under 1 GB";
  const char* file = path.c_str();
  for (const char* view : {"summary", "steps", "advice"})
    measure_command({command, "report", file, "--view", view}, view, title, cap);
  measure_command({command, "diff", file, file}, "diff", title, cap);
  // A record takes about 3 us of the run, so this is near its end, which takes longest to reach.
  const std::string start = std::to_string(records / 400) + "ms";
  const std::string end = std::to_string(records / 400 + 1) + "ms";
  measure_command({command, "export", file, "--to", "html", "-o", "-", "--start", start.c_str(),
                   "--end", end.c_str()},
                  "1 ms as HTML", title, cap);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc < 2) throw std::runtime_error("arguments: [--summaries] GPUPROF");
    if (argc == 4 && std::string_view(argv[1]).starts_with("--write")) {
      write_capture(argv[3], std::stoll(argv[2]), argv[1] == std::string_view("--write-settled"));
      return 0;
    }
    const bool only_summaries = argc > 2 && argv[1] == std::string_view("--summaries");
    const char* command = argv[only_summaries ? 2 : 1];
    const std::string path = temporary_folder() + "/gpuprof-benchmark-" + std::to_string(getpid());
    for (const std::int64_t records : {10'000'000, 100'000'000}) {
      write_capture(path, records, true);
      measure(command, path, "summary", std::to_string(records) + " in parts");
      if (!only_summaries) measure_under_cap(command, path, records);
      write_capture(path, records);
      measure(command, path, "summary", std::to_string(records) + " whole");
    }
    if (only_summaries) return std::filesystem::remove(path) ? 0 : 1;
    for (const std::int64_t records : {2'500'000, 10'000'000}) {
      write_capture(path, records);
      measure(command, path, "critical-path", std::to_string(records) + " records");
    }
    for (const char* view : {"gaps", "advice"}) measure(command, path, view, "10000000 records");
    write_kineto(path, 1'000'000'000);
    for (const char* view : {"summary", "critical-path"})
      measure(command, path, view, "1000 MB of Kineto");
    std::filesystem::remove(path);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "failed: %s\n", error.what());
    return 1;
  }
}
