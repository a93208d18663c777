"""Real traces that other projects have published, in the folder that GPUPROF_TEST_TRACES names."""

import glob
import json
import os
import unittest

from importing import ImportCase, pick, totals
from running import sampled, skip_all

FOLDER = os.environ["GPUPROF_TEST_TRACES"]

# Summed straight from each file: how many, and their nanoseconds.
EXPECTED = {
    "hta_simple_add.json.gz":
        {"kernel": (79, 10728000), "copy": (16, 39080000), "fill": (3, 8000)},
    "hta_event_sync.json.gz": {"kernel": (4, 49000), "copy": (1, 2000)},
    "hta_cupti_counters.json.gz": {"kernel": (77, 0)},
    "nsys_two_h100.sqlite.gz":
        {"kernel": (4010, 535200650), "copy": (1020, 5692087), "fill": (269, 213408)},
    "tracelens_h100_bert.json.gz": {"kernel": (60, 307197), "copy": (1, 2240)},
    "tracelens_mi300_bert.json.gz": {"kernel": (60, 388344), "copy": (1, 2404)},
    "tracelens_rocprofv3_mi350x.json.gz": {"kernel": (43915, 4441741378)},
    "rocprofv3_kernel_trace.csv": {"kernel": (9, 96160)},
    "rocprofv3_memory_copy_trace.csv": {"copy": (4, 329162)},
    "rocprofv3_counter_collection.csv": {"kernel": (4, 196900)},
    "nvprof_gpu_trace_gtx950.csv": {"kernel": (2, 3712), "copy": (6, 47808)},
}


def trace(start):
    return glob.glob(os.path.join(glob.escape(FOLDER), start + "*"))[0]


class PublicTraces(ImportCase):
    def test_counts_times_and_tiling(self):
        for name, expected in sampled(EXPECTED.items()):
            with self.subTest(name):
                if "mi350x" in name:  # it is large, so it is read once
                    self.gpuprof("-i", trace(name), "-o", "saved")
                file = "saved" if "mi350x" in name else trace(name)
                summary = self.report(file)
                self.assertEqual(totals(summary), expected)
                path = self.path(file)
                # Where processes communicate, one path crosses them all.
                across = sum(one["duration_ns"] for one in path.get("rank_segments", []))
                self.assertAlmostEqual(path["window_ns"], across or summary["duration_ns"],
                                       delta=across / 1000)

    def test_collectives_have_their_sizes(self):
        found = self.report(trace("hta_nccl"), view="collectives")["collectives"]
        # From each kernel's element count, type and duration.
        self.assertEqual(sorted(pick(found, "name", "bytes", "ranks", "calls", "total_ns")), [
            ("AllReduce", 8196000, 2, 3, 11820962),
            ("AllReduce", 9724160, 2, 3, 5847250),
            ("AllReduce", 26255360, 2, 3, 10797936),
            ("AllReduce", 26550272, 2, 3, 7214656),
            ("AllReduce", 31502336, 2, 3, 11081355),
            ("Broadcast", 424, 2, 3, 23327),
            ("Broadcast", 212480, 2, 3, 91007)])

    def test_bytes_and_missing_launches(self):
        rows = self.report(trace("nsys"))["gpu_activities"]
        self.assertEqual(sum(row["bytes"] for row in rows if "copy" in row["kind"]), 8046134544)
        self.assertIn("31 of 5299",
                      json.dumps(self.report(trace("nsys"), view="gaps")["diagnostics"]))
        self.assertEqual({one["bytes"] for one in self.operations(trace("nvprof"))}, {40000, None})

    def test_grids_that_hip_gives_in_work_items_become_blocks(self):
        operations = self.operations(trace("tracelens_mi300"))
        tiles = [one for one in operations if "MT16x16x" in one["name"]]
        self.assertIn(([9 * 32, 1, 1], [256, 1, 1]), pick(tiles, "grid", "block"))  # 141 by 512

    def test_counters_have_values_and_no_times(self):
        ranges = self.operations(trace("hta_cupti"))
        self.assertEqual(set(pick(ranges, "timing")), {("untimed",)})
        name = "smsp__sass_thread_inst_executed_op_{}_pred_on.sum"
        self.assertEqual(sum(one["counters"][name.format(op)] for one in ranges
                             for op in ["ffma", "ffma", "fadd", "fmul"]), 79679454712)
        self.assertEqual(pick(self.operations(trace("rocprofv3_counter")), "counters", "grid"),
                         [({"SQ_WAVES": 16384}, [16384, 1, 1])] * 4)

    def test_counters_feed_the_roofline_as_far_as_they_go(self):
        roofline = self.report(trace("hta_cupti"), view="roofline")
        kernels = roofline["kernels"]
        self.assertEqual(sum(row["flops_fp32"] for row in kernels), 79679454712)
        self.assertEqual(sum(row["calls"] for row in kernels), 77)
        self.assertEqual({row["flops_fp16"] for row in kernels if row["flops_fp32"]}, {0})
        self.assertEqual(set(pick(kernels, "flops_per_second", "intensity_dram", "roof")),
                         {(None, None, None)})
        self.assertLessEqual({"time", "dram"}, set(kernels[0]["missing"]))
        waves = self.report(trace("rocprofv3_counter"), view="counters")["kernels"]
        self.assertEqual(pick(waves, "metric", "total"), [("SQ_WAVES", 16384)] * 4)
        samples = self.report(trace("rocprofv3_counter"), view="samples")["samples"]
        self.assertEqual(sum(row["duration_ns"] for row in samples), 196900)

    def test_busy_and_idle_time_match_tracelens(self):
        for name, published in [("tracelens_h100", (309438, 3598387, 3907825)),
                                ("tracelens_mi300", (390749, 3105228, 3495976))]:
            load = self.report(trace(name), view="gaps")["device_loads"]
            for ours, theirs in zip(pick(load, "busy_ns", "idle_ns", "span_ns")[0], published):
                self.assertAlmostEqual(ours, theirs, delta=50)

    def test_the_paths_agree_with_holistic_trace_analysis(self):
        step = self.path(trace("hta_event"), "--scope", "ProfilerStep*")
        self.assertEqual(dict(pick(step["causes"], "kind", "total_ns"))["kernel"], 36000)
        # It has 241,190 us of host time here, and 508 us of kernels. Those ended 235 us before the
        # host began to wait: they win there only because time outside operators has no weight.
        forward = self.path(trace("hta_simple"), "--scope", "*measure|forward]", "--pass", "2")
        self.assertEqual({row["kind"] for row in forward["causes"]}, {"host", "api_call"})
        self.assertAlmostEqual(forward["window_ns"], 241190000, delta=2411900)

    def test_an_h100_can_be_compared_with_an_mi300x(self):
        done = self.gpuprof("diff", trace("tracelens_h100"), trace("tracelens_mi300"), status=1)
        self.assertRegex(done.stdout, r"\+26\.3% .* 309\.44us +390\.75us .* ProfilerStep ")
        self.assertRegex(done.stdout, "devices_differ.*H100.*MI300X")


if __name__ == "__main__":
    if not os.path.isdir(FOLDER):
        skip_all(f"there is no folder {FOLDER}")
    unittest.main()
