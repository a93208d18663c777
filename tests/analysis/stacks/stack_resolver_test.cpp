#include "analysis/stacks/stack_resolver.hpp"

#include "support/made_up.hpp"
#include "support/profiles.hpp"

namespace {

using namespace gpuprof;

/// Defines a stack of one Python frame.
void define_line(test::MadeUpWindow& window, std::uint32_t id, const char* file) {
  window.add(
      core::LocationDef{.id = core::LocationId{id}, .function = "f", .file = file, .line = id});
  window.add(core::StackDef{core::StackId{id}, {}, core::LocationId{id}});
}

void launch_from(test::MadeUpWindow& window, std::uint32_t stack, std::uint64_t call,
                 std::uint32_t thread = 1) {
  const auto time = static_cast<std::int64_t>(100 * call);
  window.add(
      core::CallStack{test::MadeUpWindow::source, core::Correlation{call}, core::StackId{stack}});
  window.call("cudaLaunchKernel", call, time + 10, 10, thread);
  window.kernel("k", call, time + 30, 10);
}

TEST_CASE("a backward kernel goes to the line of the last forward operator with its number") {
  test::MadeUpWindow window;
  define_line(window, 1, "train.py");
  define_line(window, 2, "train.py");
  define_line(window, 3, "/lib/python3.12/site-packages/torch/autograd.py");
  std::uint64_t call = 0;
  for (const auto& [scope, stack, thread] : {std::tuple("aten::zeros, seq = 7, op_id = 1", 1, 1),
                                             {"aten::mm, seq = 7, op_id = 2", 2, 1},
                                             {"MmBackward0, seq = 7, op_id = 3", 3, 2},
                                             {"AddBackward0, seq = 8, op_id = 4", 3, 2}}) {
    const auto time = static_cast<std::int64_t>(100 * ++call);
    window.begin(scope, time, thread);
    launch_from(window, stack, call, thread);
    window.end(time + 50, thread);
  }
  const StackReport report = window.stop(1000).stacks();
  std::map<std::uint64_t, std::uint64_t> kernels;
  for (const CallSite& site : report.call_sites) kernels[site.frame.line] = site.kernels;
  CHECK(kernels == std::map<std::uint64_t, std::uint64_t>{{0, 1}, {1, 1}, {2, 2}});
  CHECK(std::ranges::count_if(report.stacks, &StackTotals::is_backward) == 1);
}

TEST_CASE("stacks that are undefined or form a cycle are survived") {
  test::MadeUpWindow window;
  window.add(core::StackDef{core::StackId{1}, core::StackId{2}, core::LocationId{9}});
  window.add(core::StackDef{core::StackId{2}, core::StackId{1}, core::LocationId{9}});
  launch_from(window, 2, 1);
  launch_from(window, 77, 2);
  CHECK(window.stop(1000).stacks().call_sites.at(0).kernels == 2);
}

TEST_CASE("the call site is past nvcc's wrappers, a static runtime and header libraries") {
  const auto site_in = [](std::vector<StackFrame> frames) {
    for (StackFrame& frame : frames) frame.module = "/home/me/app";
    analysis::mark_library_frames(frames);
    return analysis::label_of(*analysis::call_site_in(frames));
  };
  const StackFrame main{"main", "/home/me/app.cu", 30};
  CHECK(site_in({main,
                 {"add(float*)", "/home/me/app.cu", 5},
                 {"__device_stub__Z3addPf(float*)", "/tmp/tmpxft_1_app.cudafe1.stub.c", 13},
                 {"cudaLaunchKernel"}}) == "app.cu:30 in main");
  CHECK(site_in({main, {"void thrust::sort<float*>(float*, float*)", "/home/me/cccl/sort.h", 9}}) ==
        "app.cu:30 in main");
  CHECK(site_in({{"main"}, {"solve(int)"}, {"cudaMemcpy"}}) == "app+0x0 in solve");
}

TEST_CASE("a function's name loses its return type, parameters and template arguments") {
  for (const auto& [full, plain] :
       {std::pair("void ns::f<std::pair<int, int> >(int, char const*)", "ns::f"),
        {"(anonymous namespace)::Solver::step(double) const", "Solver::step"},
        {"run(int)::{lambda()#1}::operator()() const", "run::{lambda#1}::operator()"},
        {"Matrix::operator<<(int)", "Matrix::operator<<"},
        {"f(int) [clone .constprop.0]", "f"}})
    CHECK(analysis::function_of({.function = full, .module = "app"}) == plain);
}

}  // namespace
