"""gpuprof run on real CUDA programs, and linked programs under NVIDIA's tools."""

import collections
import glob
import importlib.util
import json
import os
import shutil
import signal
import subprocess
import sys
import time
import unittest

from running import GPUPROF, Case, calls_by, codes, kernels, program, scopes, skip_all

PLAIN = program("plain_cuda_program")
LINKED = program("linked_cuda_program")
OFF = ("--profile-from-start", "off")
NSYS = shutil.which("nsys") or next(
    iter(glob.glob("/opt/nvidia/nsight-compute/*/host/target-linux-*/nsys")), None)


class UnmodifiedPrograms(Case):
    def test_static_cudart_however_it_ends(self):
        for ending in [["wait"], [], ["reset"], ["wait", "_exit"]]:
            with self.subTest(ending):
                summary = self.record(PLAIN, "3", "push", "4", "slow", "pop", *ending)
                self.assertEqual(kernels(summary), 8)
                self.assertEqual(scopes(summary)["range"]["kernels"], 5)
                self.assertEqual(calls_by("name", summary["api_calls"])["cudaLaunchKernel"], 8)
                self.assertTrue(summary["devices"][0]["name"])

    def test_the_default_report(self):
        printed = self.gpuprof(PLAIN, "3", "wait").stderr
        print(printed)
        self.assertRegex(printed, r"GPU activities: +100.00% +\S+ +3 .* tick\(long long\)")

    def test_children(self):
        self.record("sh", "-c", f"{PLAIN} 1 wait && {PLAIN} fork 2 wait")
        counts = [kernels(self.report(name)) for name in glob.glob("out*")]
        self.assertEqual(sorted(counts), [1, 2, 2])

    def test_windows_of_the_runtime_add_up(self):
        steps = "1 cuda-start 2 slow cuda-stop 4 cuda-start 8 cuda-stop 16 wait".split()
        self.assertEqual(kernels(self.record(*OFF, PLAIN, *steps)), 11)
        self.assertEqual(kernels(self.record(PLAIN, *steps)), 32)

    def test_a_program_that_loads_the_driver_itself(self):
        summary = self.record(*OFF, program("driver_program"))
        self.assertEqual(calls_by("name", summary["gpu_activities"]),
                         {"answer": 1, "[CUDA memcpy DtoH]": 1})
        self.assertEqual(calls_by("name", summary["api_calls"]),
                         {"cuLaunchKernel": 1, "cuMemcpyDtoH": 1})

    def test_nvidias_opencl_under_the_loader_that_the_system_prefers(self):
        with open("nvidia.icd", "w") as file:
            file.write("libnvidia-opencl.so.1\n")
        summary = self.record(program("plain_opencl_program"), "7",
                              env={"OCL_ICD_VENDORS": os.getcwd() + "/"})
        self.assertEqual(kernels(summary), 7)
        self.assertIn("NVIDIA", summary["devices"][0]["name"])

    def test_a_fault(self):
        done = self.gpuprof("-o", "out", PLAIN, "2", "crash", "wait")
        self.assertIn("waited: 700", done.stdout)
        self.assertIn("kernel_fault", codes(self.report("out")))
        self.assertEqual(kernels(self.report("out")), 3)

    def test_a_killed_program_leaves_all_but_its_last_moments(self):
        for number in range(5):
            run = self.start(GPUPROF, "-f", "-o", "out", PLAIN, "for-ever", start_new_session=True)
            finished = [float(run.stdout.readline()) for _ in range(400 + 7 * number)]
            killed = time.monotonic()
            os.killpg(run.pid, signal.SIGKILL)
            finished += map(float, run.stdout.read().split())
            kept = kernels(self.report("out"))
            print(f"killed: the last {killed - finished[kept]:.3f} s are missing")
            self.assertGreater(kept, 0)

    @unittest.skipUnless(importlib.util.find_spec("torch"), "needs PyTorch")
    def test_a_training_step_agrees_with_torch_profiler(self):
        script = os.path.join(os.path.dirname(__file__), "training_step.py")
        theirs = json.loads(self.call(sys.executable, script, "torch").stdout)
        summary = self.record(*OFF, sys.executable, script)
        ours = [row for row in summary["gpu_activities"] if row["kind"] == "kernel"]
        self.assertEqual(calls_by("name", ours), collections.Counter(name for name, _ in theirs))
        ratio = sum(row["total_ns"] for row in ours) / sum(length for _, length in theirs)
        print(f"{len(theirs)} kernels of {len(ours)} names; time / torch.profiler's: {ratio:.4f}")
        self.assertAlmostEqual(ratio, 1, delta=0.02)
        self.assertGreater(scopes(summary)["forward"]["kernels"], 0)

    @unittest.skipUnless(importlib.util.find_spec("torch"), "needs PyTorch")
    def test_backward_kernels_and_graph_nodes_lead_to_their_lines(self):
        script = os.path.join(os.path.dirname(__file__), "stacks_step.py")
        self.record("--stacks", "all", sys.executable, script)
        sites = self.report("out", view="stacks")["call_sites"]
        launched = {row["function"]: row["kernels"] for row in sites}
        self.assertEqual((launched["forward"], launched["captured"]), (2, 6))


class LinkedPrograms(Case):
    STEPS = "1 start 2 slow stop 4 start 8 stop 16 wait".split()

    def test_own_windows(self):
        for flags, total in [((), 32), (OFF, 11)]:
            self.assertEqual(kernels(self.record(*flags, LINKED, *self.STEPS)), total)
            self.assertRegex(self.done.stdout, "(?s)window: 3 1.*window: 8 1")

    def test_variables(self):
        self.call(LINKED, "fork", *self.STEPS, env={"GPUPROF_OUTPUT": "out"})
        self.assertEqual([kernels(self.report(name)) for name in glob.glob("out*")], [32, 32])

    @unittest.skipUnless(shutil.which("ncu"), "needs Nsight Compute")
    def test_under_nsight_compute(self):
        printed = self.call("ncu", "--nvtx", "--profile-from-start", "off", "--metrics",
                            "gpu__time_duration.sum", LINKED, "1", "start", "2", "stop", "4").stdout
        self.assertIn("Nsight Compute holds CUPTI, so gpuprof stepped aside", printed)
        self.assertEqual(printed.count("gpu__time_duration.sum"), 2, printed)
        self.assertEqual(printed.count("launching"), 2, printed)

    @unittest.skipUnless(NSYS, "needs Nsight Systems")
    def test_under_nsight_systems(self):
        for capture in [["cudaProfilerApi"], ["nvtx", "--nvtx-capture=gpuprof"]]:
            printed = subprocess.run(
                [NSYS, "profile", "-f", "true", "-o", "trace", "-t", "cuda,nvtx", "-s", "none",
                 "--capture-range-end=stop", "-c", *capture, LINKED, "1", "start", "2", "stop"],
                capture_output=True, text=True, timeout=120).stdout
            print(printed, glob.glob("trace*"))
            self.assertIn("Nsight Systems holds CUPTI, so gpuprof stepped aside", printed)
            self.assertIn("Capture range started", printed)
            self.assertIn("Capture range ended", printed)


if __name__ == "__main__":
    if subprocess.run([program("driver_program")]).returncode == 77:
        skip_all("there is no NVIDIA GPU")
    unittest.main()
