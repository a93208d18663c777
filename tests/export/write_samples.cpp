// Writes the made-up captures that the tests of the exports read. Usage: write_samples FOLDER
#include <cstdio>
#include <fstream>

#include "analysis/counters/counted.hpp"
#include "analysis/critical_path/simulator.hpp"

namespace {

using namespace gpuprof;
using namespace std::string_view_literals;
using core::Stamp;
using test::MadeUpWindow;

constexpr std::int64_t boot_ns =
    1'800'000'000'123'456'789;  // the time of day when the clock read 0

/// Each name is a scope's, a call's and a kernel's.
Profile with_awkward_names() {
  MadeUpWindow window;
  window.add(core::WindowBegin{77, 0, boot_ns, "host</title>", "<b>app"});
  window.add(core::ThreadDef{ThreadId{1}, "</script>thread"});
  std::uint64_t id = 0;
  for (const std::string_view name :
       {"</script><img src=x onerror=alert(1)>"sv, "<!--<script>"sv,
        R"(a,b;"c" 'd' \ %41 x=[ 1 ])"sv, "line\nend\r\x1b[2J"sv, "=cmd|'/C calc'!A0"sv,
        "'); DROP TABLE names; --"sv, "größe 😀 ]]> &amp;"sv, "memcpyHtoD"sv, "[map]"sv,
        " # padded "sv, "bad\xff"sv, "nul\0byte"sv}) {
    const auto at = static_cast<std::int64_t>(++id * 10'000);
    window.begin(name, at);
    window.add(core::ScopeWork{1e4, 1e3, Resource::fp32, Stamp{at}});
    window.call(name, id, at + 1001, 2002);
    window.kernel(name, id, at + 4007, 1009);
    window.end(at + 9000);
  }
  return window.stop(200'000);
}

Profile with_every_kind() {
  MadeUpWindow window;
  for (std::int64_t kind = 0; kind <= raw(ActivityKind::release); ++kind) {
    if (static_cast<ActivityKind>(kind) == ActivityKind::kernel) continue;
    window.call("enqueue", kind + 1, 100 * kind + 10, 20);
    window.copy(static_cast<ActivityKind>(kind), kind + 1, 100 * kind + 50, 30, 64);
  }
  return window.stop(3000);
}

/// Overlaps, a call over a scope's edge, a deep queue, ranges, joins, memory, and missing times.
Profile tangled() {
  MadeUpWindow window;
  window.begin("outer", 100);
  window.add(core::ScopeShare{core::RangeId{1}});
  window.call("cudaMalloc", 1, 90, 200);
  window.allocate(1, 200, 0x1000, 4096);
  window.begin("brief", 300);
  window.end(310);
  window.add(core::RangeBegin{Stamp{320}, core::RangeId{2}, "range"});
  for (std::int64_t launch = 0; launch < 20; ++launch) {
    window.call("cudaLaunchKernel", 2 + launch, 400 + 20 * launch, 10);
    window.kernel(launch % 2 == 0 ? "even" : "odd", 2 + launch, 1000 + 100 * launch, 250);
  }
  window.call("cudaGraphLaunch", 30, 900, 10);
  for (const std::int64_t start : {4000, 4100, 4100}) window.kernel("node", 30, start, 0, 8);
  window.call("cudaLaunchKernel", 31, 950, 10);
  window.kernel("unfinished", 31, 0, 0, 8, Timing::pending);
  window.call("cudaMemcpy", 32, 4200, 500);
  window.copy(ActivityKind::copy_dtoh, 32, 4300, 300, 1 << 20);
  window.end(5000);
  window.add(core::RangeEnd{Stamp{5500}, core::RangeId{2}});
  window.add(core::JoinBegin{{Stamp{2000}}, core::RangeId{1}}, 2);
  window.begin("helper", 2100, 2);
  window.call("cudaFree", 33, 2200, 100, 2);
  window.allocate(33, 2250, 0x1000, 4096, true);
  window.end(2400, 2);
  window.end(2500, 2);
  for (std::int64_t sample = 0; sample < 4; ++sample) {
    window.add(core::Sample{window.string("dram__bytes.sum"),
                            0.5 + 100 * static_cast<double>(sample),
                            Stamp{1000 + 500 * sample},
                            500,
                            {},
                            MadeUpWindow::source});
  }
  return window.stop(6000);
}

/// Its window begins `late_ns` after rank 0's, and its kernel is that much longer.
Profile rank(std::uint64_t number, std::int64_t late_ns) {
  MadeUpWindow window;
  window.add(core::WindowBegin{5, 0, boot_ns + late_ns, "node" + std::to_string(number), "solver",
                               number, 2});
  window.begin("step", 1000);
  window.call("cudaLaunchKernel", 1, 2000, 1000);
  window.kernel("stencil", 1, 5000, 10'000 + late_ns);
  window.end(4000);
  return window.stop(30'000);
}

Profile counted() {
  test::CountedWindow window;
  const auto replay = [&](const char* name, double ns, test::Values values, test::Values slots) {
    values.merge(slots);
    window.replay(name, ns, values);
  };
  replay("stream", 12'000, test::roofline_counters(5e4, 1e6, 1.2e6, 2e6),
         test::slot_counters(100, 32, {{"long_scoreboard", 8000}, {"wait", 1000}}));
  replay("chain", 9000, test::roofline_counters(4e6, 1e4, 4e4, 3e5),
         test::slot_counters(900, 24, {{"wait", 1000}, {"barrier", 300}}));
  return window.finish();
}

/// PC samples of a source file that can be read, and of a kernel without line information.
Profile sampled(const std::string& file) {
  std::ofstream(file) << "// scale\n  out[i] = in[i] < 0 ? \"</script><img src=x>\" : 0;\n";
  MadeUpWindow window;
  window.call("cudaLaunchKernel", 1, 1000, 100);
  window.kernel("scale", 1, 2000, 500);
  window.add(core::PcSamples{Stamp{1000}, MadeUpWindow::source, window.string("scale"),
                             window.string("long_scoreboard"), 900, 0, window.string(file), 2});
  for (std::uint64_t instruction = 1; instruction <= 203; ++instruction)
    window.add(core::PcSamples{Stamp{1000}, MadeUpWindow::source, window.string("bare"),
                               window.string("wait"), 1, 16 * instruction});
  return window.stop(3000);
}

/// A HIP launch, with the HSA call inside it and the packets that it queues.
Profile with_packets() {
  MadeUpWindow window;
  window.call("hsa_signal_store_screlease", 1, 1500, 300);
  window.call("hipLaunchKernel", 1, 1000, 1000);
  window.kernel("scale", 1, 6000, 3000);
  const auto packet = [&](const char* name, std::uint64_t index, std::int64_t start,
                          Timing timing) {
    window.add(core::Packet{MadeUpWindow::source,
                            core::Correlation{1},
                            window.string(name),
                            0,
                            2,
                            index,
                            Stamp{1500},
                            {},
                            Stamp{start},
                            3000,
                            timing});
  };
  packet("barrier-AND", 0, 2500, Timing::kept);
  packet("scale", 1, 6000, Timing::kept);
  packet("barrier-OR", 2, 0, Timing::pending);
  return window.stop(10'000);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const std::string folder = std::string(argc > 1 ? argv[1] : ".") + '/';
    with_awkward_names().save(folder + "names.gpuprof");
    with_every_kind().save(folder + "kinds.gpuprof");
    tangled().save(folder + "tangled.gpuprof");
    (tangled() + tangled()).save(folder + "windows.gpuprof");
    rank(0, 0).save(folder + "rank0.gpuprof");
    rank(1, 7000).save(folder + "rank1.gpuprof");
    counted().save(folder + "counted.gpuprof");
    sampled(folder + "scale \"<1>\".cu").save(folder + "sampled.gpuprof");
    with_packets().save(folder + "packets.gpuprof");
    Profile().save(folder + "empty.gpuprof");
    test::Simulator(3).profile.save(folder + "simulated.gpuprof");
    test::Simulator(6, {.skew_ns = -20'000, .lost_percent = 5})
        .profile.save(folder + "skewed.gpuprof");
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "failed: %s\n", error.what());
    return 1;
  }
}
