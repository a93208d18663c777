"""gpuprof run on a program that uses the fake driver and CUPTI."""

import os
import unittest

from running import Case, codes, kernels, program

PROGRAM = program("fake_cuda_program")
STEPS = "1 cuda-start 2 cuda-start cuda-stop 4 cuda-stop cuda-start 8 cuda-stop 16".split()


class Run(Case):
    def test_the_driver_brings_gpuprof_in(self):
        self.assertEqual(kernels(self.record(PROGRAM, *STEPS)), 31)

    def test_launches_have_stacks(self):
        self.record("--stacks", "native", PROGRAM, "3")
        (stack,) = self.report("out", view="stacks")["stacks"]
        self.assertEqual(stack["kernels"], 3)
        self.assertRegex(str(stack["frames"]), r"fake_cuda_program\+0x|fake_program.cpp:")

    def test_the_profiler_calls_make_the_windows(self):
        for keep in [[], ["--summary-only"], ["--keep-last", "3600"]]:
            summary = self.record("--profile-from-start", "off", *keep, PROGRAM, *STEPS)
            self.assertEqual(kernels(summary), 10)

    def test_only_the_chosen_backends_attach(self):
        self.assertEqual(kernels(self.record("--backends", "cuda", PROGRAM, "2")), 2)
        # An attach would be refused, and say so.
        done = self.gpuprof("--backends", "opencl", PROGRAM, "2", env={"CUPTI_IS_BUSY": "1"})
        self.assertNotIn("CUPTI", done.stderr)

    def test_an_exit_waits_for_the_chosen_stop_timeout(self):
        summary = self.record("--stop-timeout", "60", PROGRAM, "slow-kernel")
        self.assertEqual((kernels(summary), summary["completeness"]["pending"]), (1, 0))

    def test_getters_have_a_limit_unless_the_calls_are_asked_for(self):
        printed = self.gpuprof(PROGRAM, "getters").stderr
        self.assertIn("cudaGetDevice  (at least 1000 calls)", printed)
        self.assertIn("--api-calls set to all", printed)
        for flags, calls in [("", 1000), ("--summary-only", 1000), ("--api-calls all", 1500),
                             ("--print-api-trace", 1500), ("--print-api-summary", 1500),
                             ("--print-api-summary --api-calls adaptive", 1000)]:
            (row,) = self.record(*flags.split(), PROGRAM, "getters")["api_calls"]
            self.assertEqual((row["calls"], row.get("partial", False)), (calls, calls == 1000))

    def test_a_summary_for_each_device(self):
        printed = self.gpuprof("--print-summary-per-gpu", PROGRAM, "2").stderr
        self.assertIn('Device "Fake GPU B (1)"', printed)
        self.assertNotIn("Fake GPU A", printed)
        self.assertIn("_Z4spinl", self.gpuprof("--demangling", "off", PROGRAM, "1").stderr)

    @unittest.skipUnless(os.environ.get("WITH_COUNTERS") == "ON", "the build has no counters")
    def test_metrics_are_read_for_the_chosen_kernels(self):
        steps = ["kernel=a", "kernel=b", "kernel=b", "kernel=c"]
        printed = self.gpuprof("-m", "roofline", "--metrics", "dram__bytes", PROGRAM, *steps).stderr
        self.assertRegex(printed, r"8.0000us\* +2 +4.000 k .* measured  b")
        self.assertRegex(printed, r"2 +24000 +12000 +12000 +12000 +dram__bytes.sum  b")
        self.gpuprof("-o", "out", "-m", "memory", "--kernels", "b,c", "--launch-count", "1",
                     PROGRAM, *steps)
        rows = self.report("out", view="counters")["kernels"]
        self.assertEqual({(row["name"], row["calls"], row["calls_left_out"]) for row in rows},
                         {("b", 1, 1), ("c", 1, 0)})

    def test_a_second_profiler_is_named(self):
        busy = {"CUPTI_IS_BUSY": "1"}
        self.assertIn("Another tool holds CUPTI", self.gpuprof(PROGRAM, "1", env=busy).stderr)
        self.assertIn("Another tool holds CUPTI",
                      self.gpuprof("--profile-from-start", "off", PROGRAM, env=busy).stderr)
        nsight = {"CUDA_INJECTION64_PATH": "/nonexistent/libToolsInjection64.so"}
        done = self.gpuprof("run", "printenv", "CUDA_INJECTION64_PATH", env=nsight)
        self.assertEqual(done.stdout.strip(), nsight["CUDA_INJECTION64_PATH"])
        self.assertIn("stepped aside for Nsight Systems", done.stderr)

    def test_an_exit_inside_the_vendors_lock_still_exits(self):
        self.gpuprof("-o", "out", PROGRAM, "1", "exit-locked", status=3)
        self.assertTrue({"file_cut", "nothing_recorded"} & set(codes(self.report("out"))))


if __name__ == "__main__":
    unittest.main()
