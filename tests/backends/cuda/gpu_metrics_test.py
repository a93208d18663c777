"""Counters, ceilings and their analyses on a real GPU, for limits_cuda.

With GPUPROF_TEST_KEEP set to a folder, its captures are copied there.
"""

import csv
import json
import os
import shutil
import subprocess
import tempfile
import unittest

from running import GPUPROF, Case, program, skip_all

PROGRAM = program("limits_cuda")
FLOATS = 2 ** 27
OWN = ["saxpy", "l2_resident", "fma_chain", "divergent"]


def short(name):
    return name.split("(")[0] if name.split("(")[0] in OWN else "product"


class Metrics(Case):
    def capture(self, name, *flags):
        self.gpuprof("-o", name, "--profile-from-start", "off", *flags, PROGRAM)
        if os.environ.get("GPUPROF_TEST_KEEP"):
            shutil.copy(name, os.environ["GPUPROF_TEST_KEEP"])
        return name

    def by_kernel(self, capture, view):
        print(self.gpuprof("report", capture, "--view", view).stdout)
        return {short(row["name"]): row for row in self.report(capture, view=view)["kernels"]}

    def near(self, ours, theirs, what, floor=0):
        print(f"{what}: {ours:.6g} against {theirs:.6g}")
        with self.subTest(what):
            self.assertAlmostEqual(ours, theirs, delta=max(0.03 * theirs, floor))

    def test_each_kernel_gets_its_roof_and_its_leaf(self):
        print(self.gpuprof("peaks", "--device", "cuda:0").stdout)
        capture = self.capture("limits.gpuprof", "--metrics", "roofline,top_down")
        points, trees = self.by_kernel(capture, "roofline"), self.by_kernel(capture, "top-down")
        self.assertEqual(points["saxpy"]["flops_fp32"], 2 * FLOATS)
        self.near(points["saxpy"]["bytes_dram"], 12 * FLOATS, "saxpy's bytes")
        self.near(points["product"]["flops_tensor"], 2 * 8192 ** 3, "the product's FLOPs")
        self.assertEqual({name: (points[name]["roof"], trees[name]["dominant"]) for name in points},
                         {"saxpy": ("dram", "long_scoreboard"),
                          "l2_resident": ("l2", "long_scoreboard"),
                          "fma_chain": ("fp32", "retiring"),
                          "divergent": ("fp32", "divergence"),
                          "product": ("tensor", "tensor_pipe")})

    @unittest.skipUnless(shutil.which("ncu"), "there is no Nsight Compute")
    def test_the_counters_are_those_of_nsight_compute(self):
        # By metric, a difference too small to judge: that of what other work left in the caches.
        floors = {"dram__bytes.sum": 64e6, "lts__t_sectors_srcunit_tex.sum": 0,
                  "l1tex__t_bytes.sum": 0, "smsp__inst_executed.sum": 0,
                  "smsp__thread_inst_executed.sum": 0,
                  "smsp__sass_thread_inst_executed_op_ffma_pred_on.sum": 0}
        metrics = ",".join(floors)
        rows = self.report(self.capture("peer.gpuprof", "-m", metrics), view="counters")["kernels"]
        ours = {(short(row["name"]), row["metric"]): row["total"] for row in rows}
        printed = self.call("ncu", "--csv", "--print-units", "base", "--profile-from-start", "off",
                            "--cache-control", "none", "--clock-control", "none",
                            "--metrics", metrics, PROGRAM).stdout
        theirs = list(csv.DictReader(line for line in printed.splitlines() if line[:1] == '"'))
        self.assertEqual(len(theirs), 5 * len(floors))
        for row in theirs:
            key = short(row["Kernel Name"]), row["Metric Name"]
            value = float(row["Metric Value"].replace(",", ""))
            # From one run of cuBLAS to the next, either tool's count differs by up to 3.5%.
            unsteady = key == ("product", "lts__t_sectors_srcunit_tex.sum")
            self.near(ours[key], value, " ".join(key), 0.06 * value if unsteady else floors[key[1]])

    def test_sampled_bytes_add_up_and_lie_under_their_kernel(self):
        interval = 20_000
        capture = self.capture("sampled.gpuprof", "--sample", "activity",
                               "--sample-interval", str(interval // 1000))
        self.assertTrue(self.report(capture)["complete"])
        trace = self.report(capture, view="gpu-trace")["gpu_trace"]
        start, length = next((row["start_ns"], row["duration_ns"]) for row in trace
                             if short(row["name"]) == "saxpy")
        reads = [row for row in self.report(capture, view="samples")["samples"]
                 if row["metric"].endswith("read.sum")]
        under = [row for row in reads if start - interval < row["start_ns"] < start + length]
        self.near(sum(row["value"] for row in under), 8 * FLOATS, "saxpy's sampled reads")
        usual = 8 * FLOATS * interval / length
        first = next(row["start_ns"] for row in reads if row["value"] > usual / 2)
        print(f"its reads begin {first - start} ns after it does")
        self.assertAlmostEqual(first, start, delta=1.5 * interval)


if __name__ == "__main__":
    doctor = json.loads(subprocess.check_output([GPUPROF, "doctor", "--format", "json"]))
    if not any(one["devices"] for one in doctor["backends"] if one["name"] == "cuda"):
        skip_all("there is no NVIDIA GPU")
    with tempfile.TemporaryDirectory() as os.environ["GPUPROF_PEAKS_DIR"]:
        unittest.main()
