"""gpuprof peaks and the declared roofline, on a real OpenCL driver."""

import json
import os
import shutil
import subprocess
import unittest

from running import GPUPROF, Case, codes, program, skip_all


class Peaks(Case):
    def setUp(self):
        super().setUp()
        os.environ["GPUPROF_PEAKS_DIR"] = os.path.abspath("peaks")

    def peaks(self, *flags, **options):
        done = self.gpuprof("peaks", "--device", "opencl", "--format", "json", *flags, **options)
        # The examples take a GPU if there is one, and NVIDIA's loader lists PoCL in any case.
        devices = json.loads(done.stdout)["devices"]
        device = min(devices, key=lambda one: "NVIDIA" not in one["name"])
        return device, {row["resource"]: row for row in device["ceilings"]}

    def test_measured_ceilings_are_cached_and_travel_with_the_capture(self):
        first, ceilings = self.peaks()
        self.assertTrue(first["measured_now"])
        self.assertNotIn("peaks_failed", codes(first))
        self.assertLessEqual({"fp32", "fp64", "dram", "l2", "l1"}, set(ceilings))
        second, cached = self.peaks()
        self.assertFalse(second["measured_now"])
        self.assertEqual(cached, ceilings)

        self.call(program("roofline_opencl"), "run")
        shutil.rmtree("peaks")
        roofline = self.report("run", view="roofline")
        for row in roofline["ceilings"]:
            self.assertAlmostEqual(row["per_second"], ceilings[row["resource"]]["measured"], 3)
        kernels = {row["name"]: row for row in roofline["kernels"]}
        times = {row["name"]: row["total_ns"] for row in self.report("run")["gpu_activities"]}
        for name, roof, intensity, key in [("saxpy", "dram", 1 / 6, "bytes_dram"),
                                           ("polynomial", "fp32", 128, "flops_fp32")]:
            row = kernels[name]
            self.assertEqual((row["source"], row["roof"], row["missing"]), ("declared", roof, []))
            self.assertAlmostEqual(row["intensity_dram"], intensity, 5)
            rate = 1e9 * row[key] / times[name]
            self.assertAlmostEqual(row["share"], rate / ceilings[roof]["measured"], 5)
        self.assertEqual(roofline["scopes"][0]["path"], ["step"])
        self.assertEqual(roofline["scopes"][0]["flops"], sum(k["flops"] for k in kernels.values()))

    def test_a_ceiling_of_the_users_own_is_kept_until_it_is_taken_back(self):
        device, ceilings = self.peaks("--set", "dram=3T", "--set", "tensor=1P")
        self.assertFalse(device["measured_now"])
        self.assertEqual({name: row["per_second"] for name, row in ceilings.items()},
                         {"dram": 3e12, "tensor": 1e15})
        self.record(program("vector_add_opencl"))
        self.assertEqual(list(self.peaks("--set", "tensor=0")[1]), ["dram"])
        self.assertEqual(len(self.report("out", view="roofline")["ceilings"]), 2)

    def test_failures_name_their_cause(self):
        self.assertIn("choose from", self.gpuprof("peaks", "--device", "x:9", status=2).stderr)
        device, _ = self.peaks("--set", "l2=1T", status=2, env={"GPUPROF_PEAKS_DIR": "/dev/null/x"})
        self.assertEqual(codes(device), ["peaks_not_cached"])

    def test_metrics_read_unavailable_while_the_trace_goes_on(self):
        self.gpuprof("-o", "out", "--metrics", "ipc", program("plain_opencl_program"), "2")
        counters = self.report("out", view="counters")
        self.assertIn("counters_unavailable", codes(counters))
        self.assertEqual([(row["metric"], row["mean"], row["time_source"])
                          for row in counters["kernels"]], [("ipc", None, "traced")])


if __name__ == "__main__":
    doctor = json.loads(subprocess.check_output([GPUPROF, "doctor", "--format", "json"]))
    if not any(one["devices"] for one in doctor["backends"] if one["name"] == "opencl"):
        skip_all("there is no OpenCL device")
    unittest.main()
